// The vectoriser's passes, in order.

#include "cpu/vectorize/vectorize.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Verifier.h>

#include "cpu/lower/insert_pauses.h"
#include "cpu/ptx/mbarrier_waits.h"
#include "cpu/vectorize/emit/deferred_atomics.h"
#include "cpu/vectorize/emit/group_fields.h"
#include "cpu/vectorize/emit/masked_accesses.h"
#include "cpu/vectorize/emit/prefetch.h"
#include "cpu/vectorize/emit/reciprocals.h"
#include "cpu/vectorize/emit/streams.h"
#include "cpu/vectorize/emit/wide_masks.h"
#include "cpu/vectorize/obstacles.h"
#include "cpu/vectorize/prepare/grid_stride.h"
#include "cpu/vectorize/prepare/index_choices.h"
#include "cpu/vectorize/prepare/placement.h"
#include "cpu/vectorize/prepare/private_memory.h"
#include "cpu/vectorize/prepare/recursion.h"
#include "cpu/vectorize/prepare/separate_buffers.h"
#include "cpu/vectorize/tiles/block_rows.h"
#include "cpu/vectorize/tiles/emit_region.h"
#include "cpu/vectorize/tiles/unroll_loops.h"
#include "cpu/vectorize/warps/run_warps.h"
#include "ir/control_edits.h"
#include "ir/operations.h"
#include "lanewise/error.h"
#include "passes/debug_info.h"
#include "passes/pipeline.h"
#include "passes/slow_choices.h"
#include "widen/guard_division.h"
#include "widen/lockstep.h"
#include "widen/normalize.h"
#include "widen/warp_ops.h"

namespace lanewise::cpu {

using namespace widen;
using namespace llvm;

namespace {

// Written out for each lane, more than this would take LLVM most of a minute.
constexpr unsigned most_instructions_for_speed = 8000;

// LLVM takes a masked access of bfloat values apart, lane by lane, but not one of integers.
void access_bfloats_as_bits(Function& thread) {
  for (Instruction& access : make_early_inc_range(instructions(thread))) {
    if (!isa<LoadInst, StoreInst>(access) || !getLoadStoreType(&access)->isBFloatTy()) continue;
    IRBuilder<> builder(&access);
    if (isa<StoreInst>(access)) {
      access.setOperand(0, builder.CreateBitCast(access.getOperand(0), builder.getInt16Ty()));
    } else {
      Instruction* bits = access.clone();
      bits->mutateType(builder.getInt16Ty());
      access.replaceAllUsesWith(builder.CreateBitCast(builder.Insert(bits), access.getType()));
      access.eraseFromParent();
    }
  }
}

void optimize(Function& block, VectorJob& job) {
  const VectorTarget& target = job.target;
  passes::run_pipeline(block,
                       "sroa,instsimplify,simplifycfg,jump-threading,early-cse<memssa>,"
                       "combine,"
                       "loop-mssa(licm),loop(indvars,loop-deletion),adce,simplifycfg",
                       target.machine);
  if (!job.is_compact && divide_by_reciprocals(block))
    passes::run_pipeline(block, "early-cse,loop-mssa(licm),early-cse", target.machine);
  job.made.unroll = unroll_loops(block, job.asked.unroll, target);
  if (job.asked.prefetch_distance != 0) prefetch_masked_loads(block, target.register_bits);
  if (!target.has_mask_registers) {
    split_masked_stores(block, target.register_bits);
    keep_masks_wide(block, target.register_bits);
    passes::run_pipeline(block, "adce");
  }
}

std::optional<std::string> prepare_callees(Function& thread, VectorJob& job) {
  for (Function* callee : copy_callees(thread)) {
    mark_lockstep(*callee, job.facts);
    if (auto obstacle = find_obstacle_in_callee(*callee)) return obstacle;
    access_bfloats_as_bits(*callee);
    guard_division(*callee);
    job.functions.push_back(callee);
  }
  return std::nullopt;
}

// Fills the kernel's function with the code of a whole block.
void emit_block(Function& thread, Function& kernel, Cuts* cuts, VectorJob& job) {
  // Tiles that overhang the block read, but do not use, the places past its last thread.
  const unsigned slots = job.facts.block.volume() + max_tile_lanes;
  const unsigned private_slots =
      cuts || any_of(instructions(thread), ir::is_syncthreads) ? alignTo(slots, 32) + 16 : 0;
  place_private_memory(thread, private_slots ? private_slots : max_tile_lanes,
                       PrivateMemory::in_block);

  const auto linkage = kernel.getLinkage();
  kernel.deleteBody();
  kernel.setLinkage(linkage);
  SmallVector<CallInst*> calls;
  if (cuts) {
    cut_at_barriers(thread, *cuts);
    calls = run_warps(thread, *cuts, kernel, job, private_slots);
  } else {
    run_regions(thread, kernel, slots, [&](IRBuilderBase& builder, const Region& region) {
      append_range(calls, emit_region(builder, region, job, private_slots));
    });
  }
  for (CallInst* call : calls) ir::inline_and_erase(*call);
}

void finish(Function& function, VectorJob& job) {
  if (passes::keeps_lines(*function.getParent())) {
    passes::adopt_source_lines(function, function.getName());
  } else {
    stripDebugInfo(function);
  }
  std::string problems;
  if (raw_string_ostream stream(problems); verifyFunction(function, &stream)) {
    throw InternalError("the vectoriser made invalid code: " + problems);
  }
  optimize(function, job);
}

}  // namespace

std::optional<std::string> vectorize(Function& kernel, VectorJob& job) {
  ValueToValueMapTy map;
  Function& thread = *CloneFunction(&kernel, map);
  const scope_exit remove_copy([&] { thread.eraseFromParent(); });
  if (job.asked.speculation.value_or(true)) {
    select_indices(thread);
    passes::branch_around_slow_choices(thread, /*only_in_loops=*/true);
  }
  normalize(thread);
  job.is_compact = thread.getInstructionCount() > most_instructions_for_speed;
  if (auto obstacle = find_unsupported_operation(thread)) return obstacle;
  lower_mbarrier_waits(thread, job.facts.block.volume());
  if (auto obstacle = prepare_callees(thread, job)) return obstacle;
  access_bfloats_as_bits(thread);
  mark_lockstep(thread, job.facts);

  const Cooperation cooperation = find_cooperation(thread, job.facts.block);
  job.why_warps = cooperation.why_warps;
  for (const auto& loop : cooperation.loops) note_wait(loop.wait, job.dispatch);
  if (job.why_warps.empty()) separate_buffers(thread, job.facts);
  yield_in_loops_with_barriers(cooperation);
  std::optional<Cuts> cuts;
  if (!job.why_warps.empty()) cuts = insert_cuts(thread, cooperation, job.facts.block);
  lower_warp_ops(thread);
  ir::close_loops(thread);

  if (job.asked.wide_access.value_or(true)) group_fields(thread, job.facts);
  mark_outputs(thread, job);
  const bool may_reorder = !cuts && job.asked.loop_reordering.value_or(true);
  job.takes_block_rows = may_reorder && may_interleave_blocks(thread, job);
  const DeferredAtomics atomics(thread, job);
  mark_prefetches(thread, job);
  if (may_reorder) job.made.loop_reordering = reorder_grid_stride_loops(thread, job.facts);
  if (job.made.loop_reordering == true) job.takes_block_rows = false;
  emit_block(thread, kernel, cuts ? &*cuts : nullptr, job);
  atomics.surround(kernel);
  for (Function* callee : job.functions) finish(*callee, job);
  finish(kernel, job);
  return std::nullopt;
}

}  // namespace lanewise::cpu
