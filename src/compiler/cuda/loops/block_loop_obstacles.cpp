#include "cuda/loops/block_loop_obstacles.h"

#include <fmt/format.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "abi/grid_sync.h"
#include "analysis/find_block_wait.h"
#include "analysis/written_parameters.h"
#include "ir/control_edits.h"
#include "ir/source_line.h"
#include "passes/lower_launches.h"
#include "passes/pipeline.h"
#include "widen/lane_ops.h"
#include "widen/normalize.h"

namespace lanewise::cuda {
namespace {

using namespace llvm;
using analysis::Shape;
using analysis::Shapes;

std::string at(const Instruction& instruction, std::string_view what) {
  return fmt::format("{}: {}", analysis::source_line(instruction), what);
}

// Whether it is inline PTX, or a call to a function from outside, that has one of these words.
bool mentions(const Instruction& instruction, std::initializer_list<StringRef> words) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  if (!call) return false;
  StringRef text;
  if (const auto* assembly = dyn_cast<InlineAsm>(call->getCalledOperand())) {
    text = assembly->getAsmString();
  } else if (const Function* callee = call->getCalledFunction(); callee && callee->empty()) {
    text = callee->getName();
  }
  return any_of(words, [&](StringRef word) { return text.contains(word); });
}

bool waits_for_block(const Instruction& instruction) {
  return mentions(instruction, {"barrier", "bar0", "bar.sync", "bar.red", "bar.arrive", "bar.cta"});
}

bool waits_for_others(const Instruction& instruction) {
  return waits_for_block(instruction) ||
         mentions(instruction, {".sync", "activemask", "nvvm.wmma", "nvvm.mma", "nvvm.ldmatrix"});
}

std::string find_unplayable(const Instruction& instruction, const Function& kernel) {
  if (mentions(instruction, {protocol::grid_barrier_function}))
    return at(instruction, "its grid synchronises");
  if (mentions(instruction, {transform::runtime_prefix}))
    return at(instruction, "it calls the device runtime");
  if (mentions(instruction, {"nvvm.exit", "exit;", "ret;", "%ctaid", "%nctaid", "cluster"})) {
    return at(instruction, "PTX ends a thread, or asks for the block's place");
  }
  if (instruction.getFunction() != &kernel &&
      (waits_for_others(instruction) || mentions(instruction, {"ctaid"}))) {
    return at(instruction, "a function that is not inlined synchronises, or reads the grid");
  }
  return "";
}

bool reads_own_copy(const LoadInst& load) {
  SmallVector<const Value*> objects;
  getUnderlyingObjects(load.getPointerOperand(), objects);
  return any_of(objects, [](const Value* object) {
    const auto* parameter = dyn_cast<Argument>(object);
    return parameter && parameter->hasByValAttr() && !analysis::is_only_loaded(*parameter);
  });
}

// Over one warp if `is_row` says that a warp is part of a row, and otherwise over the block.
Shapes find_shapes(Function& function, bool is_row) {
  const auto rule = [&](const Instruction& instruction, const Shapes&) -> std::optional<Shape> {
    if (const auto axis = lanes::thread_axis(instruction)) {
      if (!is_row) return Shape::varying();
      return *axis == 0 ? Shape{.x = {1}, .zeros = Log2_32(lanes::warp_size)} : Shape{};
    }
    if (mentions(instruction, {"ctaid"})) return Shape{};
    if (mentions(instruction, {"barrier.cta.red"})) return Shape{};
    const auto* call = dyn_cast<CallInst>(&instruction);
    const auto* load = dyn_cast<LoadInst>(&instruction);
    const bool is_own = isa<AllocaInst>(instruction) || instruction.isAtomic() ||
                        instruction.isVolatile() || (load && reads_own_copy(*load)) ||
                        (call && (!call->doesNotAccessMemory() || call->isInlineAsm() ||
                                  mentions(instruction, {"llvm.nvvm."})));
    return is_own ? std::optional(Shape::varying()) : std::nullopt;
  };
  return {function, is_row ? lanes::warp_size : 1, rule};
}

// CUDA excuses a thread that has ended from barriers and shuffles. In a loop it would not have
// ended, but gone on to those of the next block.
std::string find_skipped_wait(Function& kernel, const Dim3& block) {
  if (none_of(instructions(kernel), waits_for_others)) return "";
  ValueToValueMapTy map;
  Function* copy = CloneFunction(&kernel, map);
  const scope_exit remove_copy([&] { copy->eraseFromParent(); });
  transform::run_pipeline(*copy, transform::thread_passes);
  lanes::normalize(*copy);
  lanes::close_loops(*copy);
  const Shapes in_block = find_shapes(*copy, false);
  const Shapes in_warp = find_shapes(*copy, block.x % lanes::warp_size == 0);
  for (const Instruction& instruction : instructions(*copy)) {
    if (!waits_for_others(instruction)) continue;
    const Shapes& shapes = waits_for_block(instruction) ? in_block : in_warp;
    if (shapes.flow().step_of(instruction.getParent()).waiting.any()) {
      return at(instruction, "some threads may skip this barrier or warp operation");
    }
  }
  return "";
}

}  // namespace

std::string find_block_loop_obstacle(const transform::PreparedKernel& prepared,
                                     Scheduling scheduling) {
  for (const Function& function : *prepared.module) {
    for (const Instruction& instruction : instructions(function)) {
      std::string obstacle = find_unplayable(instruction, *prepared.kernel);
      if (!obstacle.empty()) return obstacle;
    }
  }
  // Only a counter hands out blocks in rising order, and to none that is not running.
  const std::string wait = analysis::find_block_wait(*prepared.module);
  if (scheduling == Scheduling::persistent && !wait.empty()) {
    return wait + ": a block may wait here for another, which only dynamic scheduling allows";
  }
  return find_skipped_wait(*prepared.kernel, prepared.specialization.block);
}

}  // namespace lanewise::cuda
