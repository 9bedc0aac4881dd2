#include "cpu/vectorize/streams.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include "lanes/block_memory.h"
#include "lanes/control_edits.h"
#include "lanes/lane_ops.h"
#include "lanes/warp_ops.h"

namespace lanewise::cpu {

using namespace lanes;
using namespace llvm;

namespace {

constexpr std::int64_t cache_line = 64;

constexpr StringRef strides_grid = "lanewise.strides_grid";
constexpr StringRef writes_output = "lanewise.writes_output";

bool depends_on_grid_size(const Value* value, unsigned depth = 0) {
  if (auto* call = dyn_cast<IntrinsicInst>(value))
    return call->getCalledFunction()->getName().contains("nctaid");
  return depth < 5 && isa<BinaryOperator, CastInst>(value) &&
         any_of(
             cast<User>(value)->operands(),
             [&](const Value* in) { return depends_on_grid_size(in, depth + 1); });
}

bool is_grid_stride(const Loop& loop) {
  return any_of(loop.getHeader()->phis(), [&](const PHINode& phi) {
    auto* next = dyn_cast<BinaryOperator>(phi.getIncomingValueForBlock(loop.getLoopLatch()));
    return next && next->getOpcode() == Instruction::Add && is_contained(next->operands(), &phi) &&
           depends_on_grid_size(next);
  });
}

void mark_grid_stride_loads(Function& thread) {
  DominatorTree dominators(thread);
  LoopInfo loops(dominators);
  for (const Loop* loop : loops) {
    if (!is_grid_stride(*loop)) continue;
    for (BasicBlock* block : loop->blocks()) {
      if (loops.getLoopFor(block) != loop) continue;
      for (Instruction& instruction : *block) {
        if (isa<LoadInst, StoreInst>(instruction))
          instruction.setMetadata(strides_grid, MDNode::get(thread.getContext(), {}));
      }
    }
  }
}

// Marks the stores to each parameter that is never read, and counts the bytes that a block stores.
void mark_outputs(Function& thread, VectorJob& job) {
  struct Output {
    SmallVector<Instruction*> stores;
    std::int64_t bytes = 0;
    bool is_read = false;
  };
  DenseMap<const Value*, Output> outputs;
  for (Instruction& instruction : instructions(thread)) {
    // Streaming stores are not ordered by the instructions that order others.
    if (isa<FenceInst>(instruction) || instruction.isVolatile()) return;
    if (!isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction)) continue;
    if (instruction.isAtomic() && !isa<AtomicRMWInst>(instruction)) return;
    Output& output = outputs[getUnderlyingObject(accessed_pointer(instruction))];
    output.is_read |= !isa<StoreInst>(instruction);
    output.stores.push_back(&instruction);
    output.bytes += job.facts.block.volume() *
                    thread.getDataLayout().getTypeStoreSize(accessed_type(instruction));
  }
  for (const auto& [object, output] : outputs) {
    if (output.is_read || !isa<Argument>(object)) continue;
    job.output_bytes += output.bytes;
    for (Instruction* store : output.stores)
      store->setMetadata(writes_output, MDNode::get(thread.getContext(), {}));
  }
}

}  // namespace

void mark_streams(Function& thread, VectorJob& job) {
  mark_grid_stride_loads(thread);
  if (job.asked.streaming_stores.value_or(true)) mark_outputs(thread, job);
}

void prefetch_ahead(VectorBuilder& builder, Instruction& instruction, const RowAccess& access) {
  if (builder.is_fallback || !builder.all_active() || !access.step || *access.step <= 0 ||
      *access.step > max_fields * access.size || is_block_memory(access.pointer)) {
    return;
  }
  const bool jumps = instruction.hasMetadata(strides_grid);
  const int distance = builder.job.asked.prefetch_distance.value_or(0);
  if (distance == 0) return;
  builder.job.made.prefetch_distance = distance;
  (void)jumps;
  for (unsigned row = 0; row < builder.row_count(access.pointer); ++row) {
    Value* start = access.start(row, builder.every_lane(true));
    for (std::int64_t line = 0; line < *access.step * builder.tile.width; line += cache_line) {
      builder.CreateIntrinsic(Intrinsic::prefetch, start->getType(),
                              {builder.CreatePtrAdd(start, builder.getInt64(distance + line)),
                               builder.getInt32(0), builder.getInt32(3), builder.getInt32(1)});
    }
  }
}

bool is_streamed(VectorBuilder& builder, const StoreInst& store, const RowAccess& access) {
  return store.hasMetadata(writes_output) && builder.all_active() && !builder.is_fallback &&
         *access.step * builder.tile.width % cache_line == 0 &&
         builder.uses(&CodeChoices::streaming_stores);
}

void stream_row(VectorBuilder& builder, const RowAccess& access, Value* start, Value* values) {
  Value* is_large = builder.CreateIsNotNull(builder.CreateIntrinsic(streams_register, {}));
  // One test for both: in a small launch the mask also keeps bits that every address has some of.
  Value* mask =
      builder.CreateSelect(is_large, builder.getInt64(cache_line - 1), builder.getInt64(-1));
  Value* streams = builder.CreateIsNull(
      builder.CreateAnd(builder.CreatePtrToInt(start, builder.getInt64Ty()), mask));
  auto past_caches = [&]() -> Value* {
    access.annotate(builder.CreateAlignedStore(values, start, Align(cache_line)))
        ->setMetadata(
            LLVMContext::MD_nontemporal,
            MDNode::get(builder.getContext(), ConstantAsMetadata::get(builder.getInt32(1))));
    // Or LLVM would merge the two branches' stores into a plain one.
    builder.CreateIntrinsic(Intrinsic::sideeffect, {});
    return nullptr;
  };
  emit_if(builder, streams, past_caches, [&]() -> Value* {
    access.annotate(builder.CreateAlignedStore(values, start, Align(1)));
    return nullptr;
  });
}

}  // namespace lanewise::cpu
