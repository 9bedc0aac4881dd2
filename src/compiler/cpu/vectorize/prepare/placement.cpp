#include "cpu/vectorize/prepare/placement.h"

#include <llvm/Analysis/InstSimplifyFolder.h>

#include "ir/control_edits.h"

namespace lanewise::cpu {

using namespace widen;
using namespace llvm;

namespace {

class Placement {
 public:
  Placement(Function& function, const std::array<Value*, 3>& origin, const Dim3& block,
            const BlockTile& tile)
      : builder_(function.getContext(), InstSimplifyFolder(function.getDataLayout())),
        is_one_thread_(tile.lanes() == 1) {
    builder_.SetInsertPointPastAllocas(&function);
    Dim3 space = tile.space(block);
    Dim3 extent = tile.extent();
    Value* column = position(LaneOp::column, tile.width);
    Value* row = position(LaneOp::row, tile.rows);
    lane = add_scaled(column, row, tile.width);
    Value* along = nullptr;
    if (tile.layout == BlockTile::Layout::stacked) {
      along = add_scaled(corner(origin[0], space.x, extent.x), column, 1);
      index = {along, add_scaled(corner(origin[1], space.y, extent.y), row, 1),
               corner(origin[2], space.z, 1)};
      thread = add_scaled(index[0], add_scaled(index[1], index[2], block.y), block.x);
    } else {
      along = thread = add_scaled(corner(origin[0], space.x, extent.x), lane, 1);
      index = {digit(1, block.x, space.x), digit(block.x, block.y, space.x),
               digit(block.x * block.y, block.z, space.x)};
    }
    past_tile = space == block ? builder_.CreateAdd(origin[0], builder_.getInt32(extent.x))
                               : builder_.getInt32(block.x);
    if (space.x % extent.x != 0) {
      inside = builder_.CreateICmpULT(along, builder_.getInt32(space.x));
      if (space.x > extent.x) inside = emit(builder_, LaneOp::likely, inside->getType(), inside);
    }
    end = &*builder_.GetInsertPoint();
  }

  std::array<Value*, 3> index{};
  Value* thread = nullptr;
  Value* lane = nullptr;
  Value* past_tile = nullptr;
  Value* inside = nullptr;  // null if every lane is
  Instruction* end = nullptr;

 private:
  Value* position(LaneOp op, unsigned count) {
    if (count == 1) return builder_.getInt32(0);
    auto* call = cast<CallInst>(emit_index(builder_, op));
    call->addRangeRetAttr(ConstantRange(APInt(32, 0), APInt(32, count)));
    return call;
  }

  // Masking changes nothing, but tells later analyses the origin's alignment and range.
  Value* corner(Value* origin, std::int64_t size, std::int64_t extent) {
    if (is_one_thread_) return origin;  // whose loop LLVM then sees through
    return builder_.CreateAnd(origin, (PowerOf2Ceil(size) - 1) & -extent);
  }

  Value* add_scaled(Value* a, Value* b, std::int64_t factor) {
    Value* scaled = builder_.CreateMul(b, builder_.getInt32(factor), "", true, true);
    return builder_.CreateAdd(a, scaled, "", true, true);
  }

  Value* digit(std::int64_t unit, std::int64_t size, std::int64_t total) {
    if (size == 1) return builder_.getInt32(0);
    Value* whole = builder_.CreateUDiv(thread, builder_.getInt32(unit));
    return unit * size == total ? whole : builder_.CreateURem(whole, builder_.getInt32(size));
  }

  IRBuilder<InstSimplifyFolder> builder_;
  bool is_one_thread_;
};

}  // namespace

BlockTile warp_tile(const Dim3& block) {
  if (block.x % warp_size == 0) return {{warp_size, 1}, BlockTile::Layout::stacked};
  auto width = unsigned(block.x);
  if (width >= 4 && warp_size % width == 0 && block.y % (warp_size / width) == 0) {
    return {{width, warp_size / width}, BlockTile::Layout::stacked};
  }
  return {{warp_size, 1}, BlockTile::Layout::linear};
}

bool holds_whole_warps(const BlockTile& tile, const Dim3& block) {
  const Dim3 space = tile.space(block);
  const Dim3 extent = tile.extent();
  if (extent.x >= space.x && extent.y >= space.y && space.z == 1) return true;
  if (extent.x % warp_size == 0) return space.x % warp_size == 0 || space.x == block.volume();
  return extent.x == space.x && tile.lanes() % warp_size == 0 && space.y % extent.y == 0;
}

void place_threads(Function& function, const std::array<Value*, 3>& origin, const Dim3& block,
                   const BlockTile& tile, unsigned private_slots) {
  Placement place(function, origin, block, tile);
  if (place.inside) ir::return_unless(place.inside, place.end);

  auto replacement = [&](const Instruction& instruction) -> Value* {
    if (auto axis = thread_axis(instruction)) return place.index[*axis];
    auto op = lane_op(&instruction);
    if (op == LaneOp::thread) return place.thread;
    if (op == LaneOp::past_tile) return place.past_tile;
    if (op == LaneOp::warp_lane) return place.lane;
    if (op == LaneOp::slot) return private_slots ? place.thread : place.lane;
    if (op != LaneOp::slots) return nullptr;
    return ConstantInt::get(instruction.getType(), private_slots ? private_slots : tile.lanes());
  };
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    if (Value* value = replacement(instruction)) ir::replace(instruction, value);
  }
}

}  // namespace lanewise::cpu
