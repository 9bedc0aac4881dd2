// The vectoriser's passes, in order.

#include "cpu/vectorize/vectorize.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Verifier.h>

#include "cpu/ptx/mbarrier_waits.h"
#include "cpu/vectorize/emit/deferred_atomics.h"
#include "cpu/vectorize/emit/prefetch.h"
#include "cpu/vectorize/emit/streams.h"
#include "cpu/vectorize/emit/wide_masks.h"
#include "cpu/vectorize/emit_region.h"
#include "cpu/vectorize/obstacles.h"
#include "cpu/vectorize/prepare/grid_stride.h"
#include "cpu/vectorize/prepare/placement.h"
#include "cpu/vectorize/prepare/private_memory.h"
#include "cpu/vectorize/unroll_loops.h"
#include "ir/control_edits.h"
#include "ir/operations.h"
#include "ir/source_line.h"
#include "lanewise/error.h"
#include "passes/pipeline.h"
#include "widen/normalize.h"
#include "widen/warp_ops.h"

namespace lanewise::cpu {

using namespace widen;
using namespace llvm;

namespace {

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
  job.made.unroll = unroll_loops(block, job.asked.unroll, target);
  if (!target.has_mask_registers) {
    keep_masks_wide(block, target.register_bits);
    passes::run_pipeline(block, "adce");
  }
}

}  // namespace

std::optional<std::string> vectorize(Function& kernel, VectorJob& job) {
  const protocol::Specialization& specialization = job.facts;
  ValueToValueMapTy map;
  Function* thread = CloneFunction(&kernel, map);
  scope_exit remove_copy([&] { thread->eraseFromParent(); });
  normalize(*thread);
  if (const Instruction* wait = meet_at_mbarrier_waits(*thread)) {
    return ir::source_line(*wait) + ": threads may wait for different arrivals at a barrier";
  }
  if (auto obstacle = find_scheduling_obstacle(*thread, specialization.block)) return obstacle;
  lower_warp_ops(*thread);
  if (auto obstacle = find_unsupported_operation(*thread)) return obstacle;
  yield_where_blocks_poll(*thread);
  access_bfloats_as_bits(*thread);
  ir::close_loops(*thread);
  mark_outputs(*thread, job);
  const DeferredAtomics atomics(*thread, job);
  mark_prefetches(*thread, job);
  if (job.asked.loop_reordering.value_or(true))
    job.made.loop_reordering = reorder_grid_stride_loops(*thread, specialization);

  // Tiles that overhang the block read, but do not use, the places past its last thread.
  unsigned slots = specialization.block.volume() + max_tile_lanes;
  unsigned private_slots =
      any_of(instructions(*thread), ir::is_syncthreads) ? alignTo(slots, 32) + 16 : 0;
  place_private_memory(*thread, private_slots ? private_slots : max_tile_lanes);

  auto linkage = kernel.getLinkage();
  kernel.deleteBody();
  kernel.setLinkage(linkage);
  SmallVector<CallInst*> calls;
  run_regions(*thread, kernel, slots, [&](IRBuilderBase& builder, const Region& region) {
    append_range(calls, emit_region(builder, region, job, private_slots));
  });
  for (CallInst* call : calls) ir::inline_and_erase(*call);
  atomics.surround(kernel);
  stripDebugInfo(kernel);

  std::string problems;
  if (raw_string_ostream stream(problems); verifyFunction(kernel, &stream)) {
    throw InternalError("the vectoriser made invalid code: " + problems);
  }
  optimize(kernel, job);
  return std::nullopt;
}

}  // namespace lanewise::cpu
