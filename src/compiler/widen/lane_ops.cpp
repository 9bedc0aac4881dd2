#include "widen/lane_ops.h"

#include <array>
#include "analysis/thread_values.h"
#include "ir/operations.h"

namespace lanewise::widen {

using namespace llvm;
using analysis::Shape;
using analysis::Shapes;
using analysis::Stride;

namespace {

constexpr StringRef prefix = "lane.";
constexpr std::array<StringRef, 24> names = {
    "thread",    "slot",    "slots",  "past_tile", "warp_lane", "column",  "row",     "row_first",
    "first",     "leader",  "all",    "likely",    "stepping",  "address", "aligned", "stack",
    "block_all", "shuffle", "ballot", "permute",   "reduce",    "pick",    "place",   "meet"};

bool exchanges(LaneOp op) { return op >= LaneOp::block_all; }

MemoryEffects effects_of(LaneOp op) {
  if (op == LaneOp::pick) return MemoryEffects::argMemOnly(ModRefInfo::Ref);
  if (op == LaneOp::place) return MemoryEffects::argMemOnly(ModRefInfo::Mod);
  return op == LaneOp::meet ? MemoryEffects::unknown() : MemoryEffects::none();
}

std::optional<Shape> shape_in_tile(const Instruction& instruction, const Shapes& shapes,
                                   unsigned rows) {
  auto op = lane_op(&instruction);
  if (const auto* call = dyn_cast<CallInst>(&instruction); call && calls_own_function(*call))
    return Shape::varying();
  if (!op) return std::nullopt;
  auto operand = [&](unsigned index) { return shapes.of(instruction.getOperand(index)); };
  switch (*op) {
    case LaneOp::column:
      return Shape{.x = {1}, .zeros = 32};
    case LaneOp::row:
      return rows == 1 ? Shape{.zeros = 32} : Shape{.y = {1}};
    case LaneOp::row_first:
      return Shape{.y = operand(0).y, .zeros = operand(0).zeros};
    case LaneOp::first:
      return Shape{.zeros = operand(0).zeros};
    case LaneOp::leader:
      return Shape{.y = rows == 1 ? Stride{} : Stride::varying()};
    case LaneOp::likely:
    case LaneOp::address:
    case LaneOp::aligned:
      return operand(0);
    case LaneOp::stepping:
      return Shape{{cast<ConstantInt>(instruction.getOperand(1))->getSExtValue()}, operand(0).y};
    case LaneOp::permute:
      if (operand(1).is_uniform()) return Shape{};
      [[fallthrough]];
    case LaneOp::shuffle:
    case LaneOp::pick:
      return Shape{Stride::varying(), rows == 1 ? Stride{} : Stride::varying()};
    default:
      return Shape{};
  }
}

bool gives_all_lanes_one_result(const Instruction& instruction, const Shapes& shapes) {
  using namespace PatternMatch;
  using ir::Op;
  const Op op = ir::op_of(instruction);
  if (ir::is_barrier(instruction) || op == Op::active_mask) return true;
  if (!ir::has(instruction, ir::takes_mask) ||
      !shapes.of(instruction.getOperand(ir::is_reduction(op))).is_uniform()) {
    return false;
  }
  if (op != Op::shuffle_index) return !ir::is_shuffle(op) && op != Op::match_any;
  return shapes.of(instruction.getOperand(2)).is_uniform() &&
         match(instruction.getOperand(3), m_SpecificInt(warp_size - 1));
}

}  // namespace

Value* emit(IRBuilderBase& builder, LaneOp op, Type* result, ArrayRef<Value*> arguments) {
  std::string name = (prefix + names[std::size_t(op)] + ".").str();
  raw_string_ostream(name) << *(op == LaneOp::place ? arguments.back()->getType() : result);
  auto types = map_to_vector(arguments, [](Value* argument) { return argument->getType(); });
  Module& module = *builder.GetInsertBlock()->getModule();
  auto* callee = cast<Function>(
      module.getOrInsertFunction(name, FunctionType::get(result, types, false)).getCallee());
  callee->setMemoryEffects(effects_of(op));
  callee->setDoesNotThrow();
  callee->setWillReturn();
  if (exchanges(op)) {
    callee->setConvergent();
  } else if (op != LaneOp::leader) {
    callee->setSpeculatable();
  }
  return builder.CreateCall(callee, arguments);
}

std::optional<LaneOp> lane_op(const Value* value) {
  auto* call = dyn_cast<CallInst>(value);
  StringRef name = call ? call->getCalledOperand()->getName() : "";
  if (!name.consume_front(prefix)) return std::nullopt;
  return LaneOp(find(names, name.split('.').first) - names.begin());
}

std::optional<unsigned> thread_axis(const Instruction& instruction) {
  if (ir::op_of(instruction) != ir::Op::thread_index) return std::nullopt;
  return ir::axis_of(instruction);
}

bool needs_lockstep(const Instruction& instruction) {
  if (auto op = lane_op(&instruction)) return exchanges(*op) || op == LaneOp::warp_lane;
  return isa<CallInst>(instruction) ? ir::op_of(instruction) == ir::Op::sync_warp
                                    : instruction.isVolatile();
}

Shapes tile_shapes(Function& function, const Tile& tile) {
  auto rule = [&](const Instruction& instruction, const Shapes& shapes) {
    return shape_in_tile(instruction, shapes, tile.rows);
  };
  SmallVector<Value*> varying;
  for (Argument& parameter : function.args()) {
    if (parameter.getAttributes().hasAttribute(varying_attribute)) varying.push_back(&parameter);
  }
  return {function, tile.width, rule, varying};
}

Shapes block_shapes(Function& function) {
  auto rule = [](const Instruction& instruction, const Shapes&) -> std::optional<Shape> {
    auto op = lane_op(&instruction);
    bool per_thread = (op && op != LaneOp::slots) || thread_axis(instruction);
    if (per_thread || instruction.isVolatile() || instruction.isAtomic()) return Shape::varying();
    return ir::is_barrier(instruction) ? std::optional(Shape{}) : std::nullopt;
  };
  return {function, 1, rule};
}

Shapes warp_shapes(Function& function, const Dim3& block) {
  analysis::ThreadValues values(block);
  const Shape counting{.x = {1}, .zeros = Log2_32(warp_size)};
  auto rule = [&](const Instruction& instruction, const Shapes& shapes) -> std::optional<Shape> {
    const auto op = lane_op(&instruction);
    if (op == LaneOp::thread || op == LaneOp::slot || op == LaneOp::warp_lane) return counting;
    if (const auto axis = thread_axis(instruction)) {
      if (axis == 0 && (block.x % warp_size == 0 || block.x == block.volume())) return counting;
      return values.is_same_within_warps(&instruction) ? Shape{} : Shape::varying();
    }
    const bool may_name_warp = isa<ICmpInst>(instruction) || instruction.isShift() ||
                               instruction.isIntDivRem() || instruction.isBitwiseLogicOp();
    if (may_name_warp && values.is_same_within_warps(&instruction)) return Shape{};
    if (gives_all_lanes_one_result(instruction, shapes)) return Shape{};
    return shape_in_tile(instruction, shapes, 1);
  };
  return {function, warp_size, rule};
}

}  // namespace lanewise::widen
