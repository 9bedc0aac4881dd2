#pragma once

#include "cpu/vectorize/vectorize.h"
#include "lanes/lane_builder.h"

namespace lanewise::cpu {

// A load or store of one field of a struct.
struct FieldAccess {
  llvm::Instruction* instruction;
  int field;
};

// Builds a tile's code for a CPU's vector units.
class VectorBuilder final : public lanes::LaneBuilder {
 public:
  VectorBuilder(llvm::Function& thread, const lanes::Tile& tile, const VectorTarget& target,
                bool small_buffers)
      : LaneBuilder(thread, tile), target(target), small_buffers(small_buffers) {}

  const VectorTarget& target;
  const bool small_buffers;
  llvm::SmallVector<FieldAccess> held_stores;  // to be made as one, at the last of them

  bool widen_for_target(llvm::Instruction& instruction) override;
  llvm::Value* any(llvm::Value* lanes) override { return CreateIsNotNull(to_bits(lanes)); }

  llvm::Value* to_bits(llvm::Value* lanes);
  // The lowest active lane, or the last lane if there is none.
  llvm::Value* first_active(llvm::Value* lanes);
  llvm::Value* all(llvm::Value* lanes) override;
};

// Each of these emits the tile's code for one kind of instruction.
void widen_exchange(VectorBuilder& builder, llvm::CallInst& call);
void widen_load(VectorBuilder& builder, llvm::LoadInst& load);
void widen_store(VectorBuilder& builder, llvm::StoreInst& store);
void widen_atomic(VectorBuilder& builder, llvm::Instruction& atomic);

}  // namespace lanewise::cpu
