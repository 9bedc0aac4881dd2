#include "cpu/vectorize/emit/streams.h"

#include "cpu/vectorize/emit/prefetch.h"
#include "ir/control_edits.h"

namespace lanewise::cpu {

using namespace widen;
using namespace llvm;

namespace {

constexpr StringRef writes_output = "lanewise.writes_output";

}  // namespace

void mark_outputs(Function& thread, VectorJob& job) {
  if (!job.asked.streaming_stores.value_or(true)) return;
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
    // A lambda's captures are a struct parameter.
    const auto* field = dyn_cast<LoadInst>(object);
    if (output.is_read ||
        !isa<Argument>(field ? getUnderlyingObject(field->getPointerOperand()) : object))
      continue;
    job.output_bytes += output.bytes;
    for (Instruction* store : output.stores)
      store->setMetadata(writes_output, MDNode::get(thread.getContext(), {}));
  }
}

bool can_stream(const VectorBuilder& builder, const StoreInst& store, const RowAccess& access) {
  return store.hasMetadata(writes_output) && builder.all_active() && !builder.is_fallback &&
         access.step > 0 && *access.step * builder.tile.width % cache_line == 0;
}

bool is_streamed(VectorBuilder& builder, const StoreInst& store, const RowAccess& access) {
  return can_stream(builder, store, access) && builder.uses(&CodeChoices::streaming_stores);
}

void stream_row(VectorBuilder& builder, const RowAccess& access, Value* start,
                ArrayRef<Value*> pieces) {
  Value* is_large = builder.CreateIsNotNull(builder.CreateIntrinsic(streams_register, {}));
  // One test for both: in a small launch the mask also keeps bits that every address has some of.
  Value* mask =
      builder.CreateSelect(is_large, builder.getInt64(cache_line - 1), builder.getInt64(-1));
  Value* streams = builder.CreateIsNull(
      builder.CreateAnd(builder.CreatePtrToInt(start, builder.getInt64Ty()), mask));
  const std::int64_t bytes = *access.step * builder.tile.width / std::ssize(pieces);
  const auto store = [&](std::size_t index, Value* piece, Align alignment) {
    const std::int64_t offset = bytes * std::int64_t(index);
    return access.annotate(
        builder.CreateAlignedStore(piece, builder.CreatePtrAdd(start, builder.getInt64(offset)),
                                   commonAlignment(alignment, offset)));
  };
  auto past_caches = [&]() -> Value* {
    // LLVM streams no vector of halves, and would fold a plain cast back into the store.
    auto* floats = FixedVectorType::get(builder.getFloatTy(), bytes / 4);
    for (const auto [index, piece] : enumerate(pieces)) {
      Value* bits = access.size > 2 ? piece
                                    : builder.CreateArithmeticFence(
                                          builder.CreateBitCast(piece, floats), floats);
      store(index, bits, Align(cache_line))
          ->setMetadata(
              LLVMContext::MD_nontemporal,
              MDNode::get(builder.getContext(), ConstantAsMetadata::get(builder.getInt32(1))));
    }
    // Or LLVM would merge the two branches' stores into a plain one.
    builder.CreateIntrinsic(Intrinsic::sideeffect, {});
    return nullptr;
  };
  ir::emit_if(builder, streams, past_caches, [&]() -> Value* {
    prefetch_ahead(builder, access, start);
    for (const auto [index, piece] : enumerate(pieces)) store(index, piece, Align(1));
    return nullptr;
  });
}

}  // namespace lanewise::cpu
