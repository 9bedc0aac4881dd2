#include "widen/warp_private.h"

#include "ir/operations.h"
#include "widen/address_sums.h"
#include "widen/lane_ops.h"

namespace lanewise::widen {

using namespace llvm;

namespace {

constexpr std::uint64_t smallest_group = 8;

// Whether it takes a number's group, or its place in the group, for a warp or a part of one.
bool splits_into_groups(const Instruction& instruction) {
  const auto* by =
      isa<BinaryOperator>(instruction) ? dyn_cast<ConstantInt>(instruction.getOperand(1)) : nullptr;
  if (!by) return false;
  const std::uint64_t operand = by->getLimitedValue(warp_size + 1);
  const std::uint64_t group = instruction.isIntDivRem()                     ? operand
                              : instruction.getOpcode() == Instruction::And ? operand + 1
                              : isa<LShrOperator, AShrOperator>(instruction)
                                  ? std::uint64_t{1} << operand
                                  : 0;
  return group >= smallest_group && warp_size % group == 0;
}

std::uint64_t scale_of(const AddressSum& sum, const Value& value) {
  const auto found =
      find_if(sum.terms, [&](const auto& term) { return term.first.first == &value; });
  return found == sum.terms.end() ? 0 : found->second;
}

bool has_block_index(const AddressSum& sum, std::uint64_t scale) {
  return any_of(sum.terms, [&](const auto& term) {
    return ir::op_of(*term.first.first) == ir::Op::block_index && term.second == scale;
  });
}

void add_users(SmallSetVector<const Value*, 16>& values) {
  for (std::size_t next = 0; next < values.size(); ++next)
    values.insert_range(values[next]->users());
}

}  // namespace

WarpPrivate::WarpPrivate(const Function& function, const Dim3& block) {
  SmallSetVector<const Value*, 16> from_thread;
  // A function that is called gets its indices from the caller.
  is_for_one_block_ = function.use_empty();
  const bool is_row_a_warp = block.x == warp_size || block.volume() <= warp_size;
  for (const Instruction& index : instructions(function)) {
    if (ir::op_of(index) == ir::Op::block_index) is_for_one_block_ = false;
    if (ir::op_of(index) != ir::Op::thread_index) continue;
    from_thread.insert(&index);
    if (is_row_a_warp && ir::axis_of(index) == 0) follow_lane(index, block.x);
  }
  add_users(from_thread);
  for (const Value* value : from_thread) {
    if (splits_into_groups(*cast<Instruction>(value))) from_lane_.insert(value);
  }
  add_users(from_lane_);
}

// A sum may yet get the block's first index added, and then numbers the threads of the grid.
void WarpPrivate::follow_lane(const Instruction& lane, std::uint64_t width) {
  AddressSums sums(lane.getDataLayout(), /*small_buffers=*/true);
  for (SmallVector<const Value*> open{&lane}; !open.empty();) {
    const Value* value = open.pop_back_val();
    const std::uint64_t scale =
        value->getType()->isIntOrPtrTy() ? scale_of(sums.of(value), lane) : 0;
    if (scale == 0) {
      from_lane_.insert(value);
    } else if (!has_block_index(sums.of(value), scale * width) &&
               sums_with_lane_.insert(value).second) {
      append_range(open, value->users());
    }
  }
}

bool WarpPrivate::holds(const Value* pointer, const std::vector<bool>& may_run) const {
  if (is_for_one_block_ || from_lane_.contains(pointer) || sums_with_lane_.contains(pointer))
    return true;
  for (std::size_t first = warp_size; first < may_run.size(); first += warp_size) {
    if (may_run[first - 1] && may_run[first]) return false;
  }
  return may_run.size() > warp_size;
}

}  // namespace lanewise::widen
