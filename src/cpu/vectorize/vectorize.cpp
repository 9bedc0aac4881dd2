// The vectoriser's passes, in order.

#include "cpu/vectorize/vectorize.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "cpu/compile/guard_division.h"
#include "cpu/vectorize/choose_tile.h"
#include "cpu/vectorize/obstacles.h"
#include "cpu/vectorize/private_memory.h"
#include "cpu/vectorize/regions.h"
#include "cpu/vectorize/vector_builder.h"
#include "cpu/vectorize/wide_masks.h"
#include "lanes/control_edits.h"
#include "lanes/lane_ops.h"
#include "lanes/normalize.h"
#include "lanes/speculate.h"
#include "lanes/warp_ops.h"
#include "lanes/widen.h"
#include "lanewise/error.h"
#include "transform/pipeline.h"

namespace lanewise::cpu {

using namespace lanes;
using namespace llvm;

namespace {

using Origin = std::array<Value*, 3>;

// Emits a loop nest over the tiles that cover `size` threads from `start`, but stay within `space`.
void for_each_tile(IRBuilderBase& builder, const Origin& start, const Dim3& size, const Dim3& space,
                   const BlockTile& tile, function_ref<void(const Origin&)> body) {
  auto along = [&](Value* first, std::int64_t Dim3::* axis, function_ref<void(Value*)> inner) {
    std::int64_t step = tile.extent().*axis;
    if (size.*axis <= step) return inner(first);
    Value* end = builder.CreateNUWAdd(first, builder.getInt32(size.*axis));
    if (space.*axis % size.*axis != 0) {
      end = builder.CreateBinaryIntrinsic(Intrinsic::umin, end, builder.getInt32(space.*axis));
    }
    emit_loop(builder, first, end, step, inner);
  };
  along(start[2], &Dim3::z, [&](Value* z) {
    along(start[1], &Dim3::y,
          [&](Value* y) { along(start[0], &Dim3::x, [&](Value* x) { body({x, y, z}); }); });
  });
}

class RegionEmitter {
 public:
  RegionEmitter(const protocol::Specialization& facts, const VectorTarget& target,
                unsigned private_slots)
      : facts_(facts), target_(target), private_slots_(private_slots) {}

  auto assumptions(const Tile& tile) const {
    return [this, tile](Instruction& instruction, const analysis::Shapes& shapes) {
      return find_assumption(instruction, shapes, tile, facts_.small_buffers);
    };
  }

  void emit(IRBuilderBase& builder, const Region& region) {
    TileChoice tiles = choose_tile(region, facts_.block, target_);
    Function* main = place(region, tiles.main);
    Function* fallback = nullptr;
    if (speculate_on_entry(*main, tiles.main, assumptions(tiles.main))) {
      fallback = finish(place(region, tiles.fallback), tiles.fallback);
    }
    main = finish(main, tiles.main);
    region.thread->eraseFromParent();

    auto call = [&](Function* function, const Origin& origin) {
      SmallVector<Value*> arguments = region.arguments;
      append_range(arguments, origin);
      return calls_.emplace_back(builder.CreateCall(function, arguments));
    };
    Value* zero = builder.getInt32(0);
    Dim3 space = tiles.main.space(facts_.block);
    for_each_tile(builder, {zero, zero, zero}, space, space, tiles.main, [&](const Origin& origin) {
      Value* ran = call(main, origin);
      if (!fallback) return;
      emit_if(builder, builder.CreateNot(ran), [&] {
        for_each_tile(builder, origin, tiles.main.extent(), space, tiles.fallback,
                      [&](const Origin& part) { call(fallback, part); });
        return nullptr;
      });
    });
  }

  void inline_tiles() {
    for (CallInst* call : calls_) inline_and_erase(*call);
  }

 private:
  Function* place(const Region& region, const BlockTile& tile) const {
    ValueToValueMapTy map;
    Region copy{CloneFunction(region.thread, map), region.arguments};
    place_threads(*copy.thread, copy.origin(), facts_.block, tile, private_slots_);
    transform::run_pipeline(*copy.thread, "early-cse");
    close_loops(*copy.thread);
    return copy.thread;
  }

  Function* finish(Function* thread, const BlockTile& tile) const {
    speculate_in_loops(*thread, tile, assumptions(tile));
    guard_division(*thread);
    if (getenv("LW_PRINT")) thread->print(errs());
    VectorBuilder builder(*thread, tile, target_, facts_.small_buffers);
    Function* result = widen(builder);
    thread->eraseFromParent();
    return result;
  }

  const protocol::Specialization& facts_;
  const VectorTarget& target_;
  unsigned private_slots_;
  SmallVector<CallInst*> calls_;
};

void optimize(Function& block, const VectorTarget& target) {
  transform::run_pipeline(
      block,
      "sroa,instsimplify,simplifycfg,early-cse<memssa>,instcombine<no-verify-fixpoint>,"
      "loop-mssa(licm),loop(indvars,loop-deletion),adce,simplifycfg",
      target.machine);
  if (!target.has_mask_registers) {
    keep_masks_wide(block, target.register_bits);
    transform::run_pipeline(block, "adce");
  }
}

}  // namespace

std::optional<std::string> vectorize(Function& kernel,
                                     const protocol::Specialization& specialization,
                                     const VectorTarget& target) {
  ValueToValueMapTy map;
  Function* thread = CloneFunction(&kernel, map);
  scope_exit remove_copy([&] { thread->eraseFromParent(); });
  normalize(*thread);
  if (auto obstacle = find_scheduling_obstacle(*thread, specialization.block)) return obstacle;
  lower_warp_ops(*thread);
  if (auto obstacle = find_unsupported_operation(*thread)) return obstacle;
  stripDebugInfo(*thread);
  close_loops(*thread);

  // Tiles that overhang the block read, but do not use, the places past its last thread.
  unsigned slots = specialization.block.volume() + max_tile_lanes;
  unsigned private_slots = any_of(instructions(*thread), is_barrier) ? alignTo(slots, 32) + 16 : 0;
  place_private_memory(*thread, private_slots ? private_slots : max_tile_lanes);

  auto linkage = kernel.getLinkage();
  kernel.deleteBody();
  kernel.setLinkage(linkage);
  RegionEmitter emitter(specialization, target, private_slots);
  run_regions(*thread, kernel, slots,
              [&](IRBuilderBase& builder, const Region& region) { emitter.emit(builder, region); });
  emitter.inline_tiles();

  std::string problems;
  if (raw_string_ostream stream(problems); verifyFunction(kernel, &stream)) {
    throw InternalError("the vectoriser made invalid code: " + problems);
  }
  optimize(kernel, target);
  return std::nullopt;
}

}  // namespace lanewise::cpu
