#pragma once

#include "cpu/vectorize/emit/fields.h"
#include "cpu/vectorize/emit/vector_job.h"
#include "widen/lane_builder.h"

namespace lanewise::cpu {

// Builds a tile's code for a CPU's vector units.
class VectorBuilder final : public widen::LaneBuilder {
 public:
  VectorBuilder(llvm::Function& thread, const widen::Tile& tile, VectorJob& job, bool is_fallback)
      : LaneBuilder(thread, tile), job(job), target(job.target), is_fallback(is_fallback) {}

  VectorJob& job;
  const VectorTarget& target;
  const bool is_fallback;  // so it runs rarely, and its size matters more than its speed
  widen::AddressSums sums{thread.getDataLayout(), job.facts.small_buffers};
  llvm::SmallVector<FieldAccess> held_stores;  // to be made as one, at the last of them

  bool widen_for_target(llvm::Instruction& instruction) override;
  llvm::Value* any(llvm::Value* lanes) override { return CreateIsNotNull(to_bits(lanes)); }

  // Whether to use an optimisation that is on by default and applies here; records it if so.
  bool uses(std::optional<bool> CodeChoices::* choice);
  void remark(const llvm::Instruction& instruction, std::string text);

  // Whether `permute` can take rows of this type, a register at a time.
  bool can_permute(llvm::Type* element) const;
  llvm::Value* permute(llvm::Value* source, llvm::Value* indices);

  llvm::Value* join(llvm::ArrayRef<llvm::Value*> vectors);
  llvm::Value* to_bits(llvm::Value* lanes);
  // The lowest active lane, or the last lane if there is none.
  llvm::Value* first_active(llvm::Value* lanes);
  llvm::Value* all(llvm::Value* lanes) override;
};

// Each of these emits the tile's code for one kind of instruction.
void widen_exchange(VectorBuilder& builder, llvm::CallInst& call);
void widen_warp_access(VectorBuilder& builder, llvm::CallInst& call);
void widen_own_call(VectorBuilder& builder, llvm::CallInst& call);
void widen_load(VectorBuilder& builder, llvm::LoadInst& load);
void widen_store(VectorBuilder& builder, llvm::StoreInst& store);
void widen_atomic(VectorBuilder& builder, llvm::Instruction& atomic);

}  // namespace lanewise::cpu
