#include "cpu/vectorize/lane_ops.h"

#include <fmt/format.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/Module.h>

#include <array>

#include "cpu/vectorize/block_memory.h"
#include "cpu/vectorize/tile.h"

namespace lanewise::cpu {

using namespace llvm;
using analysis::Shape;
using analysis::Shapes;
using analysis::Stride;

namespace {

constexpr StringRef prefix = "lane.";
constexpr std::array<StringRef, 14> names = {
    "thread", "slot", "slots",  "warp_lane", "column", "row",     "row_first",
    "first",  "all",  "likely", "stepping",  "ballot", "permute", "reduce"};

bool exchanges(LaneOp op) {
  return op == LaneOp::ballot || op == LaneOp::permute || op == LaneOp::reduce;
}

}  // namespace

Value* emit(IRBuilderBase& builder, LaneOp op, Type* result, ArrayRef<Value*> arguments) {
  std::string name = (prefix + names[std::size_t(op)] + ".").str();
  raw_string_ostream(name) << *result;
  auto types = map_to_vector(arguments, [](Value* argument) { return argument->getType(); });
  Module& module = *builder.GetInsertBlock()->getModule();
  auto* callee = cast<Function>(
      module.getOrInsertFunction(name, FunctionType::get(result, types, false)).getCallee());
  callee->setDoesNotAccessMemory();
  callee->setDoesNotThrow();
  callee->setWillReturn();
  if (exchanges(op)) {
    callee->setConvergent();
  } else {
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

bool needs_lockstep(const Instruction& instruction) {
  if (auto op = lane_op(&instruction)) return exchanges(*op) || op == LaneOp::warp_lane;
  if (auto* call = dyn_cast<CallInst>(&instruction)) {
    return call->getIntrinsicID() == Intrinsic::nvvm_bar_warp_sync;
  }
  return instruction.isVolatile();
}

Shapes tile_shapes(Function& function, unsigned width, unsigned rows) {
  auto rule = [&](const Instruction& instruction, const Shapes& shapes) -> std::optional<Shape> {
    auto op = lane_op(&instruction);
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
      case LaneOp::likely:
        return operand(0);
      case LaneOp::stepping:
        return Shape{{cast<ConstantInt>(instruction.getOperand(1))->getSExtValue()}, operand(0).y};
      case LaneOp::permute:
        if (operand(1).is_uniform()) return Shape{};
        return Shape{Stride::varying(), rows == 1 ? Stride{} : Stride::varying()};
      default:
        return Shape{};
    }
  };
  return {function, width, rule};
}

Shapes block_shapes(Function& function) {
  auto rule = [](const Instruction& instruction, const Shapes&) -> std::optional<Shape> {
    auto op = lane_op(&instruction);
    bool per_thread = (op && op != LaneOp::slots) || thread_axis(instruction);
    if (per_thread || instruction.isVolatile()) return Shape::varying();
    return std::nullopt;
  };
  return {function, 1, rule};
}

}  // namespace lanewise::cpu
