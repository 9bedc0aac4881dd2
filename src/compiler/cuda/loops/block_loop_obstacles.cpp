#include "cuda/loops/block_loop_obstacles.h"

#include "abi/grid_sync.h"
#include "analysis/parameters.h"
#include "analysis/waits.h"
#include "ir/control_edits.h"
#include "ir/operations.h"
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
  return fmt::format("{}: {}", ir::source_line(instruction), what);
}

bool waits_for_block(const Instruction& instruction) {
  return ir::has(instruction, ir::block_barrier | ir::other_barrier);
}

bool waits_for_others(const Instruction& instruction) {
  return waits_for_block(instruction) || ir::has(instruction, ir::warp_exchange | ir::warp_wide);
}

std::string find_obstacle_at(const Instruction& instruction, const Function& kernel) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  if (!call) return "";
  const StringRef callee = call->getCalledOperand()->getName();
  if (callee == protocol::grid_barrier_function) return at(instruction, "its grid synchronises");
  if (callee.starts_with(passes::runtime_prefix))
    return at(instruction, "it calls the device runtime");
  const bool reads_grid = ir::has(*call, ir::block_place);
  if (ir::has(*call, ir::exits | ir::returns | ir::cluster) ||
      (reads_grid && call->isInlineAsm())) {
    return at(instruction, "PTX ends a thread, or asks for the block's place");
  }
  if (instruction.getFunction() != &kernel && (waits_for_others(instruction) || reads_grid)) {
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
    if (const auto axis = widen::thread_axis(instruction)) {
      if (!is_row) return Shape::varying();
      return *axis == 0 ? Shape{.x = {1}, .zeros = Log2_32(widen::warp_size)} : Shape{};
    }
    if (isa<IntrinsicInst>(instruction) &&
        ir::has(instruction, ir::block_place | ir::block_barrier))
      return Shape{};
    const auto* call = dyn_cast<CallInst>(&instruction);
    const auto* load = dyn_cast<LoadInst>(&instruction);
    const bool is_own = isa<AllocaInst>(instruction) || instruction.isAtomic() ||
                        instruction.isVolatile() || (load && reads_own_copy(*load)) ||
                        (call && (!call->doesNotAccessMemory() || call->isInlineAsm() ||
                                  ir::is_nvvm_intrinsic(*call)));
    return is_own ? std::optional(Shape::varying()) : std::nullopt;
  };
  return {function, is_row ? widen::warp_size : 1, rule};
}

// CUDA excuses a thread that has ended from barriers and shuffles. In a loop it would not have
// ended, but gone on to those of the next block.
std::string find_skipped_wait(Function& kernel, const Dim3& block) {
  if (none_of(instructions(kernel), waits_for_others)) return "";
  ValueToValueMapTy map;
  Function* copy = CloneFunction(&kernel, map);
  const scope_exit remove_copy([&] { copy->eraseFromParent(); });
  passes::run_pipeline(*copy, passes::thread_passes);
  widen::normalize(*copy);
  ir::close_loops(*copy);
  const Shapes in_block = find_shapes(*copy, false);
  const Shapes in_warp = find_shapes(*copy, block.x % widen::warp_size == 0);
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

std::string find_block_loop_obstacle(const passes::PreparedKernel& prepared,
                                     Scheduling scheduling) {
  for (const Function& function : *prepared.module) {
    for (const Instruction& instruction : instructions(function)) {
      std::string obstacle = find_obstacle_at(instruction, *prepared.kernel);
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
