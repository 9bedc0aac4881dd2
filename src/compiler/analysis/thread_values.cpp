#include "analysis/thread_values.h"

#include <llvm/Support/xxhash.h>

#include "abi/warps.h"
#include "ir/block_memory.h"
#include "ir/operations.h"

namespace lanewise::analysis {
namespace {

using namespace llvm;
using cpu::abi::warp_size;

constexpr unsigned max_depth = 48;

// Positive as an int, and far from any offset that is written out.
std::uint64_t stand_in(ArrayRef<std::uint64_t> parts) {
  const ArrayRef bytes(reinterpret_cast<const std::uint8_t*>(parts.data()), 8 * parts.size());
  return xxh3_64bits(bytes) >> 35 | 1 << 29;
}

unsigned bits_of(const Value* value) {
  return value->getType()->isIntegerTy() ? value->getType()->getIntegerBitWidth() : 64;
}

std::optional<std::uint64_t> compute(const Instruction& instruction, ArrayRef<std::uint64_t> in) {
  if (in.empty() || bits_of(&instruction) > 64 || bits_of(instruction.getOperand(0)) > 64)
    return {};
  const unsigned bits = bits_of(instruction.getOperand(0));
  const APInt a(bits, in.front(), false, true);
  const APInt b(bits, in.back(), false, true);
  const auto result = [](const APInt& value) { return value.getZExtValue(); };
  if (instruction.isIntDivRem() && b.isZero()) return {};
  switch (instruction.getOpcode()) {
    case Instruction::Add:
      return result(a + b);
    case Instruction::Sub:
      return result(a - b);
    case Instruction::Mul:
      return result(a * b);
    case Instruction::And:
      return result(a & b);
    case Instruction::Or:
      return result(a | b);
    case Instruction::Xor:
      return result(a ^ b);
    case Instruction::Shl:
      return result(a.shl(in.back() % bits));
    case Instruction::LShr:
      return result(a.lshr(in.back() % bits));
    case Instruction::AShr:
      return result(a.ashr(in.back() % bits));
    case Instruction::UDiv:
      return result(a.udiv(b));
    case Instruction::URem:
      return result(a.urem(b));
    case Instruction::SDiv:
      return result(a.sdiv(b));
    case Instruction::SRem:
      return result(a.srem(b));
    case Instruction::SExt:
      return result(a.sext(bits_of(&instruction)));
    case Instruction::ZExt:
    case Instruction::Trunc:
    case Instruction::Freeze:
      return result(a.zextOrTrunc(bits_of(&instruction)));
    case Instruction::ICmp:
      return ICmpInst::compare(a, b, cast<ICmpInst>(instruction).getPredicate());
    case Instruction::Select:
      return in[in[0] != 0 ? 1 : 2];
    default:
      return {};
  }
}

}  // namespace

const ThreadValues::Values& ThreadValues::find(const Value* value, unsigned depth) {
  // Until it is known, as when a phi leads back to itself, it is a number of its own.
  const auto [entry, is_new] = known_.try_emplace(value, Values{{stand_in(known_.size())}});
  if (!is_new) return entry->second;
  if (const auto* number = dyn_cast<ConstantInt>(value); number && number->getBitWidth() <= 64) {
    entry->second = {{number->getZExtValue()}, true};
  } else if (isa<Instruction>(value) && depth < max_depth) {
    entry->second = evaluate(*cast<Instruction>(value), depth);
  }
  return entry->second;
}

ThreadValues::Values ThreadValues::thread_index(unsigned axis) const {
  const std::array extents{block_.x, block_.y, block_.z};
  const std::array units{std::int64_t{1}, block_.x, block_.x * block_.y};
  Values index{.is_exact = true};
  for (std::int64_t thread = 0; thread < block_.volume(); ++thread)
    index.all.push_back(thread / units[axis] % extents[axis]);
  return index;
}

ThreadValues::Values ThreadValues::evaluate(const Instruction& instruction, unsigned depth) {
  if (ir::op_of(instruction) == ir::Op::thread_index) return thread_index(ir::axis_of(instruction));
  // Buffers mostly hold the same each time that they are read, as for a struct of pointers.
  const bool is_repeatable = isa<LoadInst>(instruction)
                                 ? !ir::is_block_memory(instruction.getOperand(0))
                                 : !isa<PHINode>(instruction) && !instruction.mayWriteToMemory();
  const std::uint64_t kind = is_repeatable ? instruction.getOpcode() : known_[&instruction][0];
  const bool is_own = instruction.mayWriteToMemory();
  const auto operands = map_to_vector(instruction.operand_values(),
                                      [&](const Value* in) { return &find(in, depth + 1); });
  const bool varies =
      is_own || any_of(operands, [](const Values* in) { return in->all.size() > 1; });
  Values result{.is_exact = all_of(operands, std::mem_fn(&Values::is_exact))};
  SmallVector<std::uint64_t> in;
  for (std::int64_t thread = 0; thread < (varies ? block_.volume() : 1); ++thread) {
    in.clear();
    for (const Values* operand : operands) in.push_back((*operand)[thread]);
    const std::optional<std::uint64_t> value = compute(instruction, in);
    result.is_exact &= value.has_value();
    in.append({kind, is_own ? thread : std::uint64_t{0}});
    result.all.push_back(value ? *value : stand_in(in));
  }
  return result;
}

bool ThreadValues::is_same_within_warps(const Value* value) {
  const Values& values = of(value);
  return values.is_exact && all_of(seq(values.all.size()), [&](std::size_t thread) {
           return values[thread] == values[thread / warp_size * warp_size];
         });
}

}  // namespace lanewise::analysis
