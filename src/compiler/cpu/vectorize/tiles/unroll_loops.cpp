#include "cpu/vectorize/tiles/unroll_loops.h"

#include <llvm/Transforms/Utils/LoopUtils.h>

#include "cpu/vectorize/emit/group_fields.h"
#include "cpu/vectorize/emit/row_access.h"
#include "ir/control_edits.h"
#include "passes/pipeline.h"
#include "widen/lane_ops.h"
#include "widen/lockstep.h"

namespace lanewise::cpu {

using namespace llvm;

namespace {

void ask_to_unroll(Loop& loop, unsigned factor) {
  loop.setLoopID(nullptr);
  addStringMetadataToLoop(&loop, "llvm.loop.unroll.count", factor);
}

}  // namespace

int unroll_loops(Function& function, std::optional<int> asked, const VectorTarget& target) {
  const int factor = asked.value_or(1);
  if (factor == 1) return 1;
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  for (Loop* loop : loops.getLoopsInPreorder()) {
    if (loop->isInnermost()) ask_to_unroll(*loop, factor);
  }
  const unsigned before = function.getInstructionCount();
  passes::run_pipeline(function, passes::unroll_as_asked, target.machine);
  return function.getInstructionCount() > before ? factor : 1;
}

void unroll_row_walks(Function& function, const widen::Tile& tile, const VectorJob& job) {
  constexpr std::size_t longest_body = 40;
  constexpr std::int64_t bytes_at_once = 32;
  auto is_short_loop = [](BasicBlock& block) {
    return is_contained(successors(&block), &block) && block.size() <= longest_body;
  };
  if (none_of(function, is_short_loop)) return;
  const analysis::Shapes shapes = widen::tile_shapes(function, tile);
  widen::AddressSums sums(function.getDataLayout(), job.facts.small_buffers);
  bool found = false;
  for (BasicBlock& body : make_filter_range(function, is_short_loop)) {
    const auto is_plain = [](const Instruction& step) {
      return !step.mayWriteToMemory() || (isa<StoreInst>(step) && !widen::is_in_step(step));
    };
    if (shapes.flow().step_of(&body).diverges || !all_of(body, is_plain)) continue;
    Loop& loop = *shapes.flow().loops().getLoopFor(&body);
    for (const Instruction& instruction : body) {
      const Value* pointer = getLoadStorePointerOperand(&instruction);
      if (!pointer) continue;
      const std::int64_t size =
          body.getDataLayout().getTypeStoreSize(getLoadStoreType(&instruction));
      const auto step = shapes.of(pointer).x.step;
      if ((step && std::abs(*step) <= max_fields * size) ||
          sums.growth(pointer, loop) != widen::Growth{size}) {
        continue;
      }
      ask_to_unroll(loop, std::min(max_fields, bytes_at_once / size));
      found = true;
    }
  }
  if (!found) return;
  passes::run_pipeline(function, passes::unroll_as_asked, job.target.machine);
  ir::close_loops(function);
  const analysis::Shapes unrolled = widen::tile_shapes(function, tile);
  // A region's parameters may point into each other's buffers.
  group_fields(function, {.small_buffers = job.facts.small_buffers},
               [&](const Value* pointer) { return !unrolled.of(pointer).x.step; });
}

}  // namespace lanewise::cpu
