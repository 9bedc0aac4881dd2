#pragma once

#include <llvm/IR/IRBuilder.h>

#include "analysis/shapes.h"
#include "widen/lane_ops.h"

namespace lanewise::widen {

// One value for each row of a tile, or a single one that all rows share.
using Rows = llvm::SmallVector<llvm::Value*, 4>;

// Builds a tile's code, and knows what each value of the thread's code has become in it.
//
// A value that steps exactly along a row is kept as a scalar, that of the row's first lane; any
// other is a vector. The code always runs with at least one active lane, but whole rows may be
// inactive. Inactive lanes hold garbage.
class LaneBuilder : public llvm::IRBuilder<> {
 public:
  // Needs placed threads and closed loops.
  LaneBuilder(llvm::Function& thread, const Tile& tile);
  virtual ~LaneBuilder() = default;

  llvm::Function& thread;
  const Tile tile;
  const analysis::Shapes shapes;
  Rows mask;  // of the active lanes; empty if all are

  // Emits the tile's code for an instruction that is neither a phi nor a terminator.
  void widen(llvm::Instruction& instruction);
  // Does so for memory accesses, exchanges between lanes and calls with no vector form, and for
  // whatever else a back end can do better. Returns whether it did.
  virtual bool widen_for_target(llvm::Instruction& instruction) = 0;
  virtual llvm::Value* any(llvm::Value* lanes) = 0;
  virtual llvm::Value* all(llvm::Value* lanes) = 0;

  // Whether a call needs nothing from the back end: it is pure and uniform, or has a vector form.
  bool can_widen(const llvm::CallInst& call) const;

  bool is_scalar(const llvm::Value* value) const { return shapes.of(value).x.exact; }
  unsigned row_count(const llvm::Value* value) const {
    return shapes.of(value).y.is_uniform() ? 1 : tile.rows;
  }
  // A vector of the type, or an aggregate of such vectors.
  llvm::Type* widen(llvm::Type* type) const;
  llvm::Type* stored_type(const llvm::Value* value) const;

  void define(const llvm::Value* value, Rows rows) { values_[value] = std::move(rows); }
  void define(const llvm::Value* value, llvm::function_ref<llvm::Value*(unsigned row)> make);
  bool is_defined(const llvm::Value* value) const { return values_.contains(value); }

  llvm::Value* vector(llvm::Value* value, unsigned row);
  // The value in one lane of a row, computed without vectors where that is possible.
  llvm::Value* in_lane(llvm::Value* value, unsigned row, llvm::Value* lane);
  llvm::Value* in_first_lane(llvm::Value* value, unsigned row) {
    return in_lane(value, row, getInt32(0));
  }
  // A copy of the instruction with other operands. Flags stay only if the lane is surely active.
  llvm::Instruction* copy(const llvm::Instruction& instruction, bool lane_is_active,
                          llvm::function_ref<llvm::Value*(llvm::Value*)> operand);

  bool all_active() const { return mask.empty(); }
  llvm::Constant* every_lane(bool on) const;
  llvm::Value* row_mask(unsigned row) const { return all_active() ? every_lane(true) : mask[row]; }
  // The lanes of a row that need the value: those of every row, if the rows share it.
  llvm::Value* mask_for(const llvm::Value* value, unsigned row);
  // Runs `body` if the row has an active lane.
  llvm::Value* if_row_active(unsigned row, llvm::function_ref<llvm::Value*()> body);

  // Chooses lane by lane, also between aggregates of vectors.
  llvm::Value* blend(llvm::Value* lanes, llvm::Value* chosen, llvm::Value* others);
  // The same bits as a vector of another type of the same size.
  llvm::Value* reinterpret(llvm::Value* vector, llvm::Type* element);
  llvm::Value* slice(llvm::Value* vector, unsigned first, unsigned count);

 private:
  llvm::Value* stored(llvm::Value* value, unsigned row) const;
  llvm::Value* splat(llvm::Value* scalar);
  llvm::Value* offset(llvm::Value* base, llvm::Value* amount);

  llvm::DenseMap<const llvm::Value*, Rows> values_;
};

// The members of a struct or array type.
unsigned field_count(const llvm::Type* aggregate);

}  // namespace lanewise::widen
