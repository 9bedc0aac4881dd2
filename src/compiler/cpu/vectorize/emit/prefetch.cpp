#include "cpu/vectorize/emit/prefetch.h"

#include <set>

#include "cpu/vectorize/prepare/grid_stride.h"
#include "ir/block_memory.h"
#include "ir/control_edits.h"
#include "ir/operations.h"
#include "widen/lane_ops.h"
#include "widen/warp_ops.h"

namespace lanewise::cpu {

using namespace widen;
using namespace llvm;

namespace {

// Holds the distance, or the block memory that does.
constexpr StringRef fetch_ahead = "lanewise.fetch_ahead";
// On an access of a block with several rows, which the next blocks go on along.
constexpr StringRef in_band = "lanewise.in_band";
constexpr std::int64_t bytes_in_flight = 8 << 10;
constexpr std::int64_t least_distance = 256;
constexpr std::int64_t greatest_distance = 2048;
constexpr std::uint64_t longest_short_row = 16 << 10;
constexpr std::int64_t stretch_bytes = 256;  // addresses this near are one stream
constexpr std::size_t max_streams = 32;
// LLVM sinks the prefetches of an unrolled walk to its end, too late for the next one.
constexpr std::int64_t runs_ahead = 3;
constexpr std::int64_t trips_of_long_loop = 32;
constexpr std::int64_t longest_halo = 256 << 10;

bool is_block_index(const Value* value,
                    Intrinsic::ID axis = Intrinsic::nvvm_read_ptx_sreg_ctaid_x) {
  const auto* call = dyn_cast<CallInst>(value);
  return call && call->getIntrinsicID() == axis;
}

// Then the blocks follow each other along y, and so do their rows in memory.
bool has_whole_rows(const Function& thread) {
  return none_of(instructions(thread),
                 [](const Instruction& each) { return is_block_index(&each); });
}

bool moves_with_block(const Value* value, Intrinsic::ID axis, bool through_loads,
                      unsigned depth = 0) {
  auto* instruction = dyn_cast<Instruction>(value);
  if (!instruction || depth > 12 || (isa<LoadInst>(value) && !through_loads)) return false;
  if (is_block_index(value, axis)) return true;
  const unsigned next = depth + (isa<PHINode>(value) ? 4 : 1);
  return any_of(instruction->operands(),
                [&](Value* in) { return moves_with_block(in, axis, through_loads, next); });
}

struct Stream {
  Instruction* access;
  Growth growth;
  const Loop* loop;
  bool walks_row = false;
  std::int64_t run_bytes = 0;  // that it and the streams beside it cover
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

std::int64_t stretch_of(const AddressSum& address) {
  return divideFloorSigned(std::int64_t(address.constant) + stretch_bytes / 2, stretch_bytes);
}

// Of the loops that do not jump, only those in which the block walks along memory count. The others
// come back to what they have fetched.
SmallVector<Stream> find_streams(Function& thread, const LoopInfo& loops, const VectorJob& job) {
  AddressSums sums(thread.getDataLayout(), job.facts.small_buffers);
  std::set<std::pair<decltype(AddressSum::terms), std::int64_t>> seen;
  const auto grid_loops =
      filter_to_vector(loops, [&](const Loop* loop) { return strides_grid(*loop, sums); });
  const bool is_in_rows = has_whole_rows(thread);
  const Intrinsic::ID axis =
      is_in_rows ? Intrinsic::nvvm_read_ptx_sreg_ctaid_y : Intrinsic::nvvm_read_ptx_sreg_ctaid_x;
  SmallVector<Stream> streams;
  for (Instruction& access : instructions(thread)) {
    const Value* pointer = getLoadStorePointerOperand(&access);
    if (!pointer || ir::is_block_memory(pointer) || isa<AllocaInst>(getUnderlyingObject(pointer)))
      continue;
    const Loop* loop = loops.getLoopFor(access.getParent());
    Growth growth = loop ? sums.growth(pointer, *loop) : Growth{};
    bool walks_row = false;
    if (const std::int64_t row = loop ? short_row_bytes(sums.of(pointer), growth) : 0) {
      growth = {row};
      walks_row = true;
    } else if (!jumps(growth)) {
      const std::int64_t size = thread.getDataLayout().getTypeStoreSize(getLoadStoreType(&access));
      // A block that loads where its row starts most often finds it after that of the block before.
      walks_row = any_of(std::array<std::int64_t, 2>{job.facts.block.x, warp_size},
                         [&](std::int64_t threads) {
                           return growth.bytes > 0 && growth.bytes % (size * threads) == 0 &&
                                  growth.bytes <= max_fields * size * threads;
                         });
      const bool goes_on = !loop || walks_row || job.asked.prefetch_distance ||
                           (growth == Growth{} && is_contained(grid_loops, loop));
      if (!goes_on || !moves_with_block(pointer, axis, /*through_loads=*/walks_row)) continue;
      growth = {};
    }
    const AddressSum& sum = sums.of(pointer);
    if (seen.emplace(sum.terms, stretch_of(sum)).second)
      streams.push_back({&access, growth, loop, walks_row});
  }
  // A stencil's other rows come back to what its foremost has fetched.
  erase_if(streams, [&](const Stream& stream) {
    const AddressSum& sum = sums.of(getLoadStorePointerOperand(stream.access));
    const auto next = seen.upper_bound({sum.terms, stretch_of(sum)});
    return is_in_rows && !stream.loop && next != seen.end() && next->first == sum.terms &&
           (next->second - stretch_of(sum)) * stretch_bytes <= longest_halo;
  });
  // An unrolled walk along a row must fetch later rows, and not the rest of its own.
  for (Stream& stream : streams) {
    const AddressSum& sum = sums.of(getLoadStorePointerOperand(stream.access));
    std::int64_t last = stretch_of(sum);
    std::int64_t first = last;
    const auto step = [&](std::int64_t& end, std::int64_t way) {
      while (seen.contains({sum.terms, end + way}) || seen.contains({sum.terms, end + 2 * way}))
        end += way;
    };
    step(first, -1);
    step(last, 1);
    if (last > first) stream.run_bytes = (last - first + 2) * stretch_bytes;
  }
  return streams;
}

// Whether the kernel goes steadily through each array in one place, which the processor follows,
// unless a loop jumps.
bool is_steady(Function& thread, ArrayRef<Stream> streams, const Dim3& block) {
  SmallPtrSet<const Value*, 8> arrays;
  return block.volume() == block.x && none_of(instructions(thread), ir::is_syncthreads) &&
         all_of(streams, [&](const Stream& stream) {
           const Value* array = getUnderlyingObject(getLoadStorePointerOperand(stream.access));
           return arrays.insert(array).second;
         });
}

std::int64_t choose_distance(ArrayRef<Stream> streams, const Dim3& block, bool is_in_rows) {
  // Warps that walk along their rows do so one after another, and little else is in flight.
  const std::size_t walks = count_if(streams, std::mem_fn(&Stream::walks_row));
  if (is_in_rows && walks == 0) return greatest_distance;
  const std::size_t at_once = walks > 0 ? walks : streams.size() * block.y * block.z;
  return std::clamp<std::int64_t>(std::bit_floor(bytes_in_flight / at_once), least_distance,
                                  walks > 0 ? 2 * greatest_distance : greatest_distance);
}

// Whether a counted loop goes round so many more times, and over `in_all` times altogether. True
// where that cannot be told.
Value* has_trips_left(IRBuilderBase& builder, const Loop& loop, std::int64_t trips,
                      std::int64_t in_all) {
  using namespace PatternMatch;
  const auto* latch = cast<BranchInst>(loop.getLoopLatch()->getTerminator());
  CmpPredicate predicate;
  Instruction* next = nullptr;
  Value* bound = nullptr;
  if (latch->isUnconditional()) return builder.getTrue();
  for (PHINode& counter : loop.getHeader()->phis()) {
    Value* step = nullptr;
    if (!match(counter.getIncomingValueForBlock(loop.getLoopLatch()),
               m_Instruction(next, m_c_Add(m_Specific(&counter), m_Value(step)))) ||
        !match(latch->getCondition(),
               m_c_ICmp(predicate, m_ZExtOrSExtOrSelf(m_Specific(next)), m_Value(bound))) ||
        !loop.isLoopInvariant(step) || !loop.isLoopInvariant(bound)) {
      continue;
    }
    const auto goes_on = loop.contains(latch->getSuccessor(0))
                             ? CmpInst::Predicate(predicate)
                             : CmpInst::getInversePredicate(predicate);
    if (!ICmpInst::isLT(goes_on) && !ICmpInst::isLE(goes_on)) break;
    // As if it started at 0, which makes the answer the same for all tiles.
    PHINode* covered = PHINode::Create(step->getType(), 2, "", loop.getHeader()->begin());
    Value* zero = Constant::getNullValue(step->getType());
    covered->addIncoming(zero, loop.getLoopPreheader());
    covered->addIncoming(builder.CreateAdd(covered, step), loop.getLoopLatch());
    const auto goes_on_after = [&](Value* from, std::int64_t count) {
      Value* later = builder.CreateAdd(
          from, builder.CreateMul(step, ConstantInt::get(step->getType(), count)));
      return builder.CreateICmp(goes_on, builder.CreateSExt(later, bound->getType()), bound);
    };
    return builder.CreateAnd(goes_on_after(covered, trips + 1), goes_on_after(zero, in_all));
  }
  return builder.getTrue();
}

Value* count_blocks(IRBuilderBase& builder) {
  return builder.CreateZExt(builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_nctaid_x, {}),
                            builder.getInt64Ty());
}

// Has each iteration note how far to fetch ahead: to a later one or else to what the next
// blocks want. Past the buffer's end, each prefetch would search the page tables in vain. A steady
// kernel whose loop runs once needs none, and notes 0.
Constant* note_distance(const Stream& stream, std::int64_t trips, std::int64_t near,
                        bool is_steady) {
  IRBuilder<> builder(&*stream.loop->getHeader()->getFirstInsertionPt());
  Value* far = builder.CreateAdd(
      builder.CreateMul(count_blocks(builder), builder.getInt64(trips * stream.growth.per_block)),
      builder.getInt64(trips * stream.growth.bytes));
  const auto goes_on = [&](std::int64_t more, std::int64_t in_all) {
    return emit(builder, LaneOp::first, builder.getInt1Ty(),
                has_trips_left(builder, *stream.loop, more, in_all));
  };
  Value* otherwise = builder.getInt64(near);
  if (is_steady && stream.growth.per_block != 0)
    otherwise = builder.CreateSelect(goes_on(-1, 1), otherwise, builder.getInt64(0));
  Constant* memory = ir::allocate_block_memory(*stream.access->getModule(), 8, "distance");
  builder.CreateStore(builder.CreateSelect(goes_on(trips, trips_of_long_loop), far, otherwise),
                      memory);
  return memory;
}

// In an array with short rows, what lies a little ahead is the block's own next row. This gives the
// distance to the rows of the next blocks along y instead.
Value* skip_own_rows(VectorBuilder& builder, Value* distance, std::int64_t step) {
  const Dim3& block = builder.job.facts.block;
  Value* row = builder.CreateMul(count_blocks(builder), builder.getInt64(block.x * step));
  return builder.CreateSelect(builder.CreateICmpULE(row, builder.getInt64(2 * greatest_distance)),
                              builder.CreateMul(row, builder.getInt64(block.y)), distance);
}

// The processor follows whole rows by itself.
bool is_fetched_ahead(const VectorJob& job, const RowAccess& access) {
  if (job.takes_block_rows && !job.asked.prefetch_distance) return false;
  return access.instruction.hasMetadata(fetch_ahead) && access.step > 0 &&
         *access.step <= max_fields * access.size;
}

}  // namespace

void mark_prefetches(Function& thread, VectorJob& job) {
  const LoopInfo loops{DominatorTree(thread)};
  const SmallVector<Stream> streams = find_streams(thread, loops, job);
  if (streams.empty() || streams.size() > max_streams) return;
  const Dim3& block = job.facts.block;
  const bool steady = !job.asked.prefetch_distance && is_steady(thread, streams, block);
  if (steady && none_of(streams, [](const Stream& each) { return jumps(each.growth); })) return;
  const bool is_in_rows = has_whole_rows(thread);
  const std::int64_t distance =
      job.asked.prefetch_distance.value_or(choose_distance(streams, block, is_in_rows));
  if (distance == 0) return;
  job.prefetch_distance = int(distance);
  std::map<std::tuple<const Loop*, std::int64_t, std::int64_t, std::int64_t>, Constant*> notes;
  for (const Stream& stream : streams) {
    const auto& [access, growth, loop, walks_row, run_bytes] = stream;
    Constant* ahead = ConstantInt::get(llvm::Type::getInt64Ty(thread.getContext()),
                                       std::max({distance, growth.bytes, runs_ahead * run_bytes}));
    if (jumps(growth)) {
      const std::int64_t size = thread.getDataLayout().getTypeStoreSize(getLoadStoreType(access));
      const std::int64_t trips = std::clamp<std::int64_t>(distance / (size * block.volume()), 1, 8);
      Constant*& note = notes[{loop, trips, growth.bytes, growth.per_block}];
      ahead = note = note ? note : note_distance(stream, trips, distance, steady);
    }
    if (loops.empty() && run_bytes == 0 && block.y > 1 && !is_in_rows &&
        !job.asked.prefetch_distance)
      access->setMetadata(in_band, MDNode::get(thread.getContext(), {}));
    access->setMetadata(fetch_ahead,
                        MDNode::get(thread.getContext(), ConstantAsMetadata::get(ahead)));
  }
}

void prefetch_ahead(VectorBuilder& builder, const RowAccess& access, Value* start) {
  if (!is_fetched_ahead(builder.job, access)) return;
  builder.job.made.prefetch_distance = builder.job.prefetch_distance;
  Value* distance =
      mdconst::extract<Constant>(access.instruction.getMetadata(fetch_ahead)->getOperand(0));
  const auto fetch = [&]() -> Value* {
    emit_prefetch(builder, builder.CreatePtrAdd(start, distance),
                  *access.step * builder.tile.width);
    return nullptr;
  };
  if (!isa<ConstantInt>(distance)) {
    distance = builder.CreateLoad(builder.getInt64Ty(), distance);
    ir::emit_if(builder, builder.CreateIsNotNull(distance), fetch);
    return;
  }
  if (access.instruction.hasMetadata(in_band))
    distance = skip_own_rows(builder, distance, *access.step);
  fetch();
}

void prefetch_rows(VectorBuilder& builder, const RowAccess& access) {
  if (!is_fetched_ahead(builder.job, access)) return;
  // An idle lane's address is at worst a useless one.
  for (unsigned row = 0; row < builder.row_count(access.pointer); ++row)
    prefetch_ahead(builder, access, access.start(row, builder.every_lane(true)));
}

}  // namespace lanewise::cpu
