#pragma once

#include <llvm/IR/IRBuilder.h>

#include "analysis/shapes.h"
#include "cpu/vectorize/tile.h"
#include "cpu/vectorize/vectorize.h"

namespace lanewise::cpu {

// One value for each row of a tile, or a single one that all rows share.
using Rows = llvm::SmallVector<llvm::Value*, 4>;

// A load or store of one field of a struct.
struct FieldAccess {
  llvm::Instruction* instruction;
  int field;
};

// Builds a tile's code, and knows what each value of the thread's code has become in it.
//
// A value that steps exactly along a row is kept as a scalar, that of the row's first lane; any
// other is a vector. The code always runs with at least one active lane, but whole rows may be
// inactive. Inactive lanes hold garbage.
class LaneBuilder : public llvm::IRBuilder<> {
 public:
  LaneBuilder(llvm::LLVMContext& context, const analysis::Shapes& shapes, const Tile& tile,
              const VectorTarget& target, bool small_buffers)
      : IRBuilder(context),
        shapes(shapes),
        tile(tile),
        target(target),
        small_buffers(small_buffers) {}

  const analysis::Shapes& shapes;
  const Tile tile;
  const VectorTarget& target;
  const bool small_buffers;
  Rows mask;                                   // of the active lanes; empty if all are
  llvm::SmallVector<FieldAccess> held_stores;  // to be made as one, at the last of them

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
  llvm::Value* to_bits(llvm::Value* lanes);
  llvm::Value* any(llvm::Value* lanes) { return CreateIsNotNull(to_bits(lanes)); }
  llvm::Value* all(llvm::Value* lanes);
  // The lowest active lane, or the last lane if there is none.
  llvm::Value* first_active(llvm::Value* lanes);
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

// Each of these emits the tile's code for one kind of instruction.
void widen_arithmetic(LaneBuilder& builder, llvm::Instruction& instruction);
void widen_call(LaneBuilder& builder, llvm::CallInst& call);
void widen_lane_op(LaneBuilder& builder, llvm::CallInst& call);
void widen_load(LaneBuilder& builder, llvm::LoadInst& load);
void widen_store(LaneBuilder& builder, llvm::StoreInst& store);
void widen_atomic(LaneBuilder& builder, llvm::Instruction& atomic);

}  // namespace lanewise::cpu
