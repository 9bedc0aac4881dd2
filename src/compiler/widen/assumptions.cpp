#include "widen/assumptions.h"

#include <llvm/ADT/Sequence.h>
#include <llvm/Support/KnownBits.h>

#include "ir/operations.h"
#include "ir/rewrite.h"

namespace lanewise::widen {

using namespace llvm;
using analysis::Shape;
using analysis::Shapes;

namespace {

using Checked = std::pair<Value*, Value*>;

Value* lane_value(IRBuilderBase& builder, LaneOp op, Value* value) {
  return emit(builder, op, value->getType(), value);
}

// The interval that an index covers: over the whole tile if its rows step evenly, else over a row.
struct Span {
  Value* index;
  Shape shape;
  bool covers_tile;
  std::int64_t below = 0;  // how far it reaches under the first lane's value
  std::int64_t length = 0;

  Value* low(IRBuilderBase& builder) const {
    Value* first = lane_value(builder, covers_tile ? LaneOp::first : LaneOp::row_first, index);
    return builder.CreateSub(first, constant(below));
  }
  Constant* constant(std::int64_t value) const {
    return ConstantInt::getSigned(index->getType(), value);
  }

  Value* never_wraps(IRBuilderBase& builder, bool is_signed) const {
    bool aligned = below == 0 && std::bit_width(std::uint64_t(length)) <= shape.zeros;
    if (aligned) return builder.getTrue();
    unsigned bits = index->getType()->getIntegerBitWidth();
    APInt top = is_signed ? APInt::getSignedMaxValue(bits) : APInt::getMaxValue(bits);
    return builder.CreateICmp(is_signed ? ICmpInst::ICMP_SLE : ICmpInst::ICMP_ULE, low(builder),
                              builder.getInt(top - length));
  }
};

// Whether a condition only decides between loading values and using defaults, as at a border.
bool guards_only_loads(const Value& condition, unsigned depth = 0) {
  return depth < 4 &&
         all_of(
             condition.users(),
             [&](const User* user) {
               auto* branch = dyn_cast<BranchInst>(user);
               if (!branch)
                 return user->getType() == condition.getType() &&
                        guards_only_loads(*user, depth + 1);
               return any_of(seq(2), [&](unsigned side) {
                 const BasicBlock* guarded = branch->getSuccessor(side);
                 return guarded->getSingleSuccessor() == branch->getSuccessor(1 - side) &&
                        any_of(*guarded, IsaPred<LoadInst>) &&
                        none_of(*guarded,
                                [](const Instruction& in) { return in.mayWriteToMemory(); });
               });
             });
}

// The usual answer of a test at a border: that the index lies above a small constant, and below any
// other bound.
std::optional<bool> answer_at_border(const ICmpInst& compare, bool index_is_first) {
  constexpr int largest_margin = 16;
  if (compare.isEquality() || !guards_only_loads(compare)) return std::nullopt;
  auto* known = dyn_cast<ConstantInt>(compare.getOperand(index_is_first ? 1 : 0));
  const bool is_lower_bound = known && known->getValue().abs().ule(largest_margin);
  const bool asks_less =
      ICmpInst::isLT(compare.getPredicate()) || ICmpInst::isLE(compare.getPredicate());
  return (asks_less == index_is_first) != is_lower_bound;
}

bool follows(const Value* value, function_ref<bool(const Instruction&)> is_source,
             unsigned depth = 0) {
  auto* instruction = dyn_cast<Instruction>(value);
  if (!instruction || depth > 6) return false;
  if (is_source(*instruction)) return true;
  return isa<BinaryOperator, CastInst>(value) && any_of(instruction->operands(), [&](Value* in) {
           return follows(in, is_source, depth + 1);
         });
}

bool follows_row(const Value* value) {
  return follows(value, [](const Instruction& source) { return thread_axis(source) > 0; });
}

bool follows_block(const Value* value) {
  return follows(
      value, [](const Instruction& source) { return ir::op_of(source) == ir::Op::block_index; });
}

bool is_sum_of_products(const Value* value, unsigned depth = 0) {
  const auto* operation = dyn_cast<BinaryOperator>(value);
  if (!operation || depth > 4) return false;
  if (operation->getOpcode() == Instruction::Mul) return !isa<Constant>(operation->getOperand(1));
  return operation->getOpcode() == Instruction::Add &&
         all_of(operation->operands(),
                [&](Value* in) { return is_sum_of_products(in, depth + 1); });
}

// Whether the value only leads to addresses in which every index has a stride.
bool is_strided_term(const Value& value, unsigned depth = 0) {
  return depth < 6 && all_of(
                          value.users(),
                          [&](const User* user) {
                            if (const auto* address = dyn_cast<GetElementPtrInst>(user))
                              return !isa<GetElementPtrInst>(address->getPointerOperand()) &&
                                     all_of(address->users(), IsaPred<LoadInst, StoreInst>);
                            return (isa<SExtInst, ZExtInst>(user) || is_sum_of_products(user)) &&
                                   is_strided_term(*user, depth + 1);
                          });
}

class Finder {
 public:
  Finder(const Shapes& shapes, const Tile& tile, Splits splits)
      : shapes_(shapes), tile_(tile), splits_(splits) {}

  std::optional<Assumption> comparison(ICmpInst& compare) const {
    // A select between indices gains more from knowing the answer than from a uniform one.
    for (User* user : compare.users()) {
      auto* select = dyn_cast<SelectInst>(user);
      if (select && select->getCondition() == &compare) {
        if (auto wanted = inner_side(*select)) {
          return outcome(compare.getPredicate(), compare.getOperand(0), compare.getOperand(1),
                         wanted, ConstantInt::getBool(compare.getContext(), *wanted));
        }
      }
    }
    const auto index_is_first = stepping_side(compare.getOperand(0), compare.getOperand(1));
    const auto wanted = index_is_first ? answer_at_border(compare, *index_is_first) : std::nullopt;
    return outcome(compare.getPredicate(), compare.getOperand(0), compare.getOperand(1), wanted,
                   wanted ? ConstantInt::getBool(compare.getContext(), *wanted) : nullptr,
                   starts_loop(compare));
  }

  std::optional<Assumption> clamp(MinMaxIntrinsic& call) const {
    auto wanted = stepping_side(call.getLHS(), call.getRHS());
    if (!wanted) return std::nullopt;
    Value* index = *wanted ? call.getLHS() : call.getRHS();
    Value* bound = *wanted ? call.getRHS() : call.getLHS();
    return outcome(ICmpInst::getNonStrictPredicate(call.getPredicate()), index, bound, true, index);
  }

  // As at a border that is mirrored.
  std::optional<Assumption> magnitude(IntrinsicInst& call) const {
    Value* index = call.getArgOperand(0);
    if (!leads_to_address(call)) return std::nullopt;
    return outcome(ICmpInst::ICMP_SGE, index, Constant::getNullValue(call.getType()), true, index);
  }

  std::optional<Assumption> division(BinaryOperator& divide) const {
    Value* divisor = divide.getOperand(1);
    auto span = span_of(divide.getOperand(0), false);
    auto* known = dyn_cast<ConstantInt>(divisor);
    if (!span || span->shape.x.step <= 0 || !shapes_.of(divisor).is_uniform() ||
        (known && !rarely_crosses(*span, known->getLimitedValue()))) {
      return std::nullopt;
    }
    auto opcode = divide.getOpcode();
    return Assumption{
        {span->index, divisor}, [=](IRBuilderBase& builder) -> Checked {
          Value* low = span->low(builder);
          Value* quotient = builder.CreateUDiv(low, divisor);
          Value* start = builder.CreateMul(quotient, divisor);
          Value* last =
              builder.CreateAdd(builder.CreateSub(low, start), span->constant(span->length));
          Value* holds = builder.CreateAnd(builder.CreateICmpULT(last, divisor),
                                           span->never_wraps(builder, true));
          holds = builder.CreateAnd(holds, builder.CreateIsNotNeg(builder.CreateOr(low, divisor)));
          holds = builder.CreateAnd(holds, builder.CreateIsNotNull(divisor));
          if (opcode == Instruction::SDiv || opcode == Instruction::UDiv) return {holds, quotient};
          if (!known) return {holds, builder.CreateSub(span->index, start)};
          // This form keeps the remainder's small range in sight.
          return {holds, stepping(builder, builder.CreateURem(span->index, divisor), *span)};
        }};
  }

  // `i & (size - 1)`, as in a periodic index.
  std::optional<Assumption> wraparound(BinaryOperator& mask) const {
    unsigned side = shapes_.of(mask.getOperand(0)).is_uniform() ? 1 : 0;
    Value* kept = mask.getOperand(1 - side);
    auto span = span_of(mask.getOperand(side), false);
    auto* known = dyn_cast<ConstantInt>(kept);
    if (!span || span->shape.x.step <= 0 || !shapes_.of(kept).is_uniform() ||
        !is_only_index(mask) ||
        (known &&
         !(known->getValue().isMask() && rarely_crosses(*span, known->getLimitedValue() + 1)))) {
      return std::nullopt;
    }
    return Assumption{{span->index, kept}, [=](IRBuilderBase& builder) -> Checked {
                        Value* low = span->low(builder);
                        Value* changed = builder.CreateXor(
                            low, builder.CreateAdd(low, span->constant(span->length)));
                        // The highest bit that changes lies in the mask's run of low ones.
                        Value* run = builder.CreateAnd(
                            kept, builder.CreateNot(builder.CreateAdd(kept, span->constant(1))));
                        return {builder.CreateICmpULE(changed, run),
                                stepping(builder, builder.CreateAnd(span->index, kept), *span)};
                      }};
  }

  // In `x[i * incx]` or `a[row * s0 + column * s1]`, the stride along the row is most often 1.
  std::optional<Assumption> unit_stride(BinaryOperator& product) const {
    const auto index_is_first = stepping_side(product.getOperand(0), product.getOperand(1));
    if (!index_is_first || !is_strided_term(product)) return std::nullopt;
    Value* index = product.getOperand(*index_is_first ? 0 : 1);
    Value* stride = product.getOperand(*index_is_first ? 1 : 0);
    if (shapes_.of(index).x.step != 1) return std::nullopt;
    return Assumption{
        {stride}, [=](IRBuilderBase& builder) -> Checked {
          return {builder.CreateICmpEQ(stride, ConstantInt::get(stride->getType(), 1)), index};
        }};
  }

  std::optional<Assumption> extension(CastInst& extend) const {
    auto span = span_of(extend.getOperand(0), false);
    if (!span || span->length == 0) return std::nullopt;
    return Assumption{{span->index}, [=, &extend](IRBuilderBase& builder) -> Checked {
                        Value* wide =
                            builder.CreateCast(extend.getOpcode(), span->index, extend.getType());
                        return {span->never_wraps(builder, isa<SExtInst>(extend)),
                                stepping(builder, wide, *span)};
                      }};
  }

 private:
  // As in `for (i = lane; i < n; i += 32)`, whose whole body would otherwise be masked.
  bool starts_loop(const ICmpInst& compare) const {
    const auto* branch = compare.hasOneUse() ? dyn_cast<BranchInst>(compare.user_back()) : nullptr;
    return branch && none_of(compare.operands(), IsaPred<Constant>) &&
           any_of(branch->successors(), [&](const BasicBlock* next) {
             const BasicBlock* header = next->getSingleSuccessor();
             return header && shapes_.flow().loops().isLoopHeader(header) &&
                    !shapes_.flow().loops().getLoopFor(header)->contains(next);
           });
  }

  static Value* stepping(IRBuilderBase& builder, Value* value, const Span& span) {
    return emit(builder, LaneOp::stepping, value->getType(),
                {value, builder.getInt64(*span.shape.x.step)});
  }

  // Bits that are tested, as in `i & flag`, rarely keep the low ones.
  static bool is_only_index(const Value& value) {
    return none_of(value.users(), [](const User* user) { return isa<ICmpInst>(user); });
  }

  // Whether multiples of `period` fall between rows, or else inside few of them.
  bool rarely_crosses(const Span& span, std::uint64_t period) const {
    std::uint64_t row = std::uint64_t(*span.shape.x.step) * tile_.width;
    bool aligned =
        std::bit_width(std::uint64_t(span.length)) <= span.shape.zeros && period % row == 0;
    return aligned || period >= 4 * row;
  }

  std::optional<Span> span_of(Value* index, bool try_whole_tile) const {
    constexpr std::int64_t max_step = 1 << 16;
    Shape shape = shapes_.of(index);
    if (!index->getType()->isIntegerTy() || index->getType()->getIntegerBitWidth() < 32 ||
        !shape.x.exact || std::abs(*shape.x.step) > max_step) {
      return std::nullopt;
    }
    bool rows_step = shape.y.exact && std::abs(*shape.y.step) <= max_step;
    Span span{index, shape, shape.y.is_uniform() || (try_whole_tile && rows_step)};
    for (std::int64_t reach : {*shape.x.step * (tile_.width - 1),
                               span.covers_tile ? *shape.y.step * (tile_.rows - 1) : 0}) {
      span.below += std::max<std::int64_t>(-reach, 0);
      span.length += std::abs(reach);
    }
    if (!shape.y.is_uniform() && span.covers_tile) span.shape.zeros = 0;
    return span;
  }

  // Which of two integers steps along the row, if the other is the same all along it.
  std::optional<bool> stepping_side(Value* a, Value* b) const {
    analysis::Stride first = shapes_.of(a).x;
    analysis::Stride second = shapes_.of(b).x;
    if (!first.exact || !second.exact || first.is_uniform() == second.is_uniform())
      return std::nullopt;
    return second.is_uniform();
  }

  // Which of a choice between indices applies away from the borders. The other one is fixed or
  // mirrored. One with no step yet may get it from the next assumption.
  std::optional<bool> inner_side(SelectInst& select) const {
    const auto is_outer = [&](Value* index) {
      const analysis::Stride stride = shapes_.of(index).x;
      return stride.exact && *stride.step <= 0;
    };
    if (auto side = stepping_side(select.getTrueValue(), select.getFalseValue())) return side;
    const bool is_second = is_outer(select.getTrueValue());
    if (is_second == is_outer(select.getFalseValue()) || !leads_to_address(select))
      return std::nullopt;
    Value* inner = is_second ? select.getFalseValue() : select.getTrueValue();
    if (!shapes_.of(inner).x.exact && !isa<SelectInst, MinMaxIntrinsic>(inner)) return std::nullopt;
    return !is_second;
  }

  // Tests such as `lane == 0` and `threadIdx.x < 4` split a large share of all tiles by design.
  bool is_meant_to_split(const Span& span, Value* bound) const {
    if (splits_ == Splits::never) return false;
    Value* index = span.index;
    if (lane_op(index) == LaneOp::stepping) index = cast<CallInst>(index)->getArgOperand(0);
    const DataLayout& layout = cast<Instruction>(index)->getDataLayout();
    ConstantRange range =
        computeConstantRange(index, true)
            .intersectWith(ConstantRange::fromKnownBits(computeKnownBits(index, layout), true));
    // A fused kernel knows its grid, so that a test at the end of a short row has a small range
    // too.
    const std::int64_t tiles_per_split = splits_ == Splits::often && !follows_block(index) ? 32 : 4;
    return range.isSizeLargerThan(0) &&
           !range.isSizeLargerThan((span.length + 1) *
                                   (isa<Constant>(bound) ? tiles_per_split : 1));
  }

  // That a comparison has one outcome in all lanes, which is `wanted` if that is given.
  std::optional<Assumption> outcome(CmpInst::Predicate predicate, Value* index, Value* bound,
                                    std::optional<bool> wanted, Value* replacement,
                                    bool enters_loop = false) const {
    if (!shapes_.of(bound).x.is_uniform() || shapes_.of(index).is_uniform()) {
      std::swap(index, bound);
      predicate = CmpInst::getSwappedPredicate(predicate);
    }
    auto span = span_of(index, shapes_.of(bound).is_uniform());
    if (!span || span->shape.is_uniform() || !shapes_.of(bound).x.is_uniform() ||
        (!enters_loop && is_meant_to_split(*span, bound))) {
      return std::nullopt;
    }
    bool by_row = !span->covers_tile || !shapes_.of(bound).is_uniform();
    return Assumption{
        {index, bound}, [=](IRBuilderBase& builder) -> Checked {
          Value* low = span->low(builder);
          Value* row_answer = builder.CreateICmp(predicate, low, bound);
          Value* answer = by_row ? lane_value(builder, LaneOp::first, row_answer) : row_answer;
          Value* holds = stays_on_one_side(builder, predicate, *span, low, bound);
          if (wanted || by_row) {
            holds = builder.CreateAnd(
                holds,
                builder.CreateICmpEQ(row_answer, wanted ? builder.getInt1(*wanted) : answer));
          }
          return {holds, replacement ? replacement : answer};
        }};
  }

  static Value* stays_on_one_side(IRBuilderBase& builder, CmpInst::Predicate predicate,
                                  const Span& span, Value* low, Value* bound) {
    Value* distance = builder.CreateSub(bound, low);
    if (ICmpInst::isEquality(predicate))
      return builder.CreateICmpUGT(distance, span.constant(span.length));
    if (ICmpInst::isLT(predicate) || ICmpInst::isGE(predicate)) {
      distance = builder.CreateSub(distance, span.constant(1));
    }
    return builder.CreateAnd(builder.CreateICmpUGE(distance, span.constant(span.length)),
                             span.never_wraps(builder, ICmpInst::isSigned(predicate)));
  }

  const Shapes& shapes_;
  const Tile& tile_;
  Splits splits_;
};

// Whether more depends on a widened index than an address, for which its low bits are enough.
bool feeds_decisions(const Value& value, unsigned depth = 0) {
  return depth < 4 && any_of(
                          value.users(),
                          [&](const User* user) {
                            if (isa<ICmpInst, PHINode, MinMaxIntrinsic>(user)) return true;
                            auto* arithmetic = dyn_cast<BinaryOperator>(user);
                            if (arithmetic && arithmetic->isIntDivRem()) return true;
                            return (arithmetic || isa<GetElementPtrInst>(user)) &&
                                   feeds_decisions(*user, depth + 1);
                          });
}

}  // namespace

bool leads_to_address(const Value& value, unsigned depth) {
  return depth < 8 &&
         any_of(
             value.users(),
             [&](const User* user) {
               const bool is_arithmetic =
                   isa<BinaryOperator, CastInst, FreezeInst, SelectInst, MinMaxIntrinsic>(user) ||
                   ir::intrinsic_of(*cast<Instruction>(user)) == Intrinsic::abs;
               return isa<GetElementPtrInst>(user) ||
                      (is_arithmetic && leads_to_address(*user, depth + 1));
             });
}

std::optional<Assumption> assume_row_in_range(Instruction& instruction, const Shapes& shapes) {
  auto* compare = dyn_cast<ICmpInst>(&instruction);
  if (!compare || compare->use_empty() || !shapes.of(compare).is_uniform()) return std::nullopt;
  Value* first = compare->getOperand(0);
  Value* second = compare->getOperand(1);
  if (follows_row(first) == follows_row(second)) return std::nullopt;
  const auto wanted = answer_at_border(*compare, follows_row(first));
  if (!wanted) return std::nullopt;
  const auto predicate = *wanted ? compare->getPredicate() : compare->getInversePredicate();
  return Assumption{{first, second}, [=](IRBuilderBase& builder) -> Checked {
                      return {builder.CreateICmp(predicate, first, second),
                              builder.getInt1(*wanted)};
                    }};
}

std::optional<Assumption> find_assumption(Instruction& instruction, const Shapes& shapes,
                                          const Tile& tile, bool small_buffers, Splits splits) {
  if (lane_op(&instruction) == LaneOp::likely) {
    Value* condition = instruction.getOperand(0);
    return Assumption{{condition}, [=](IRBuilderBase& builder) -> Checked {
                        return {condition, builder.getTrue()};
                      }};
  }
  Shape shape = shapes.of(&instruction);
  if (shape.is_uniform() || instruction.use_empty()) return std::nullopt;
  Finder finder(shapes, tile, splits);
  if (auto* compare = dyn_cast<ICmpInst>(&instruction)) return finder.comparison(*compare);
  if (shape.x.exact ||
      any_of(instruction.users(), [](User* user) { return lane_op(user) == LaneOp::stepping; })) {
    return std::nullopt;
  }
  if (auto* call = dyn_cast<MinMaxIntrinsic>(&instruction)) return finder.clamp(*call);
  if (ir::intrinsic_of(instruction) == Intrinsic::abs)
    return finder.magnitude(cast<IntrinsicInst>(instruction));
  if (instruction.isIntDivRem()) return finder.division(cast<BinaryOperator>(instruction));
  if (instruction.getOpcode() == Instruction::Mul)
    return finder.unit_stride(cast<BinaryOperator>(instruction));
  if (instruction.getOpcode() == Instruction::And)
    return finder.wraparound(cast<BinaryOperator>(instruction));
  if (isa<ZExtInst, SExtInst>(instruction) && (!small_buffers || feeds_decisions(instruction))) {
    return finder.extension(cast<CastInst>(instruction));
  }
  return std::nullopt;
}

}  // namespace lanewise::widen
