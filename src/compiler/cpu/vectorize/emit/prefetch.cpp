#include "cpu/vectorize/emit/prefetch.h"

#include <set>

#include "cpu/vectorize/prepare/grid_stride.h"
#include "ir/block_memory.h"
#include "ir/operations.h"
#include "widen/warp_ops.h"

namespace lanewise::cpu {

using namespace widen;
using namespace llvm;

namespace {

constexpr StringRef fetch_ahead = "lanewise.fetch_ahead";  // holds a Growth
constexpr std::int64_t bytes_in_flight = 8 << 10;
constexpr std::int64_t least_distance = 256;
constexpr std::int64_t greatest_distance = 2048;
constexpr std::uint64_t longest_short_row = 16 << 10;
constexpr std::size_t max_streams = 32;

bool is_block_index(const Value* value) {
  const auto* call = dyn_cast<CallInst>(value);
  return call && call->getIntrinsicID() == Intrinsic::nvvm_read_ptx_sreg_ctaid_x;
}

bool moves_with_block(const Value* value, unsigned depth = 0) {
  auto* instruction = dyn_cast<Instruction>(value);
  if (!instruction || depth > 12 || isa<LoadInst>(value)) return false;
  if (is_block_index(value)) return true;
  const unsigned next = depth + (isa<PHINode>(value) ? 4 : 1);
  return any_of(instruction->operands(), [&](Value* in) { return moves_with_block(in, next); });
}

struct Stream {
  Instruction* access;
  Growth growth;
};

// For a block that steps along a row of its own, too short for the processor to notice: the
// distance to the next block's row. Otherwise 0.
std::int64_t short_row_bytes(const AddressSum& address, const Growth& growth) {
  if (growth.bytes < 2 * cache_line || growth.per_block != 0) return 0;
  for (const auto& [term, scale] : address.terms) {
    if (is_block_index(term.first) && scale > std::uint64_t(growth.bytes) &&
        scale <= longest_short_row)
      return std::int64_t(scale);
  }
  return 0;
}

// Accesses in other loops come back to what they have fetched, or are long enough to be noticed.
SmallVector<Stream> find_streams(Function& thread, const VectorJob& job) {
  const LoopInfo loops{DominatorTree(thread)};
  AddressSums sums(thread.getDataLayout(), job.facts.small_buffers);
  std::set<std::pair<decltype(AddressSum::terms), std::int64_t>> seen;
  SmallVector<Stream> streams;
  for (Instruction& access : instructions(thread)) {
    const Value* pointer = getLoadStorePointerOperand(&access);
    if (!pointer || ir::is_block_memory(pointer) || isa<AllocaInst>(getUnderlyingObject(pointer)))
      continue;
    const Loop* loop = loops.getLoopFor(access.getParent());
    Growth growth = loop ? sums.growth(pointer, *loop) : Growth{};
    if (const std::int64_t row = loop ? short_row_bytes(sums.of(pointer), growth) : 0) {
      growth = {row};
    } else if (!jumps(growth)) {
      if ((loop && !job.asked.prefetch_distance) || !moves_with_block(pointer)) continue;
      growth = {};
    }
    const AddressSum& sum = sums.of(pointer);
    const std::int64_t stretch = divideFloorSigned(std::int64_t(sum.constant) + 128, 256);
    if (seen.emplace(sum.terms, stretch).second) streams.push_back({&access, growth});
  }
  return streams;
}

// Whether the kernel goes steadily through each array in one place, which the processor follows.
bool is_steady(Function& thread, ArrayRef<Stream> streams, const Dim3& block) {
  SmallPtrSet<const Value*, 8> arrays;
  return block.volume() == block.x && none_of(instructions(thread), ir::is_syncthreads) &&
         all_of(streams, [&](const Stream& stream) {
           const Value* array = getUnderlyingObject(getLoadStorePointerOperand(stream.access));
           return !jumps(stream.growth) && arrays.insert(array).second;
         });
}

std::int64_t number(const MDNode& node, unsigned index) {
  return mdconst::extract<ConstantInt>(node.getOperand(index))->getSExtValue();
}

bool is_fetched_ahead(const RowAccess& access) {
  return access.instruction.hasMetadata(fetch_ahead) && access.step > 0 &&
         *access.step <= max_fields * access.size;
}

}  // namespace

void mark_prefetches(Function& thread, VectorJob& job) {
  const SmallVector<Stream> streams = find_streams(thread, job);
  if (streams.empty() || streams.size() > max_streams) return;
  const Dim3& block = job.facts.block;
  if (!job.asked.prefetch_distance && is_steady(thread, streams, block)) return;
  const auto share =
      std::int64_t(std::bit_floor(bytes_in_flight / (streams.size() * block.y * block.z)));
  const std::int64_t distance =
      job.asked.prefetch_distance.value_or(std::clamp(share, least_distance, greatest_distance));
  if (distance == 0) return;
  job.prefetch_distance = int(distance);
  for (auto [access, growth] : streams) {
    const std::int64_t size = thread.getDataLayout().getTypeStoreSize(getLoadStoreType(access));
    const std::int64_t trips = std::clamp<std::int64_t>(distance / (size * block.volume()), 1, 8);
    const Growth ahead = jumps(growth) ? Growth{trips * growth.bytes, trips * growth.per_block}
                                       : Growth{std::max(distance, growth.bytes)};
    auto constant = [&](std::int64_t value) -> Metadata* {
      return ConstantAsMetadata::get(
          ConstantInt::getSigned(llvm::Type::getInt64Ty(thread.getContext()), value));
    };
    access->setMetadata(fetch_ahead, MDNode::get(thread.getContext(), {constant(ahead.bytes),
                                                                       constant(ahead.per_block)}));
  }
}

void prefetch_ahead(VectorBuilder& builder, const RowAccess& access, Value* start) {
  if (!is_fetched_ahead(access)) return;
  builder.job.made.prefetch_distance = builder.job.prefetch_distance;
  const MDNode& ahead = *access.instruction.getMetadata(fetch_ahead);
  if (number(ahead, 1) != 0) {
    Value* blocks = builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_nctaid_x, {});
    start = builder.CreatePtrAdd(start,
                                 builder.CreateMul(builder.CreateZExt(blocks, builder.getInt64Ty()),
                                                   builder.getInt64(number(ahead, 1))));
  }
  for (std::int64_t line = 0; line < *access.step * builder.tile.width; line += cache_line) {
    builder.CreateIntrinsic(Intrinsic::prefetch, start->getType(),
                            {builder.CreatePtrAdd(start, builder.getInt64(number(ahead, 0) + line)),
                             builder.getInt32(0), builder.getInt32(3), builder.getInt32(1)});
  }
}

void prefetch_rows(VectorBuilder& builder, const RowAccess& access) {
  if (!is_fetched_ahead(access)) return;
  // An idle lane's address is at worst a useless one.
  for (unsigned row = 0; row < builder.row_count(access.pointer); ++row)
    prefetch_ahead(builder, access, access.start(row, builder.every_lane(true)));
}

}  // namespace lanewise::cpu
