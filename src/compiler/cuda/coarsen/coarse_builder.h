#pragma once

#include <llvm/IR/IntrinsicsNVPTX.h>

#include "widen/assumptions.h"
#include "widen/lane_builder.h"

namespace lanewise::cuda {

constexpr unsigned widest_access = 16;  // bytes
constexpr std::array outer_indices{
    llvm::Intrinsic::nvvm_read_ptx_sreg_tid_y, llvm::Intrinsic::nvvm_read_ptx_sreg_tid_z,
    llvm::Intrinsic::nvvm_read_ptx_sreg_ctaid_y, llvm::Intrinsic::nvvm_read_ptx_sreg_ctaid_z};
// On the barrier at which a block agrees that its assumptions hold.
constexpr llvm::StringRef vote_mark = "lanewise.vote";

// Builds the code with which one GPU thread runs a row of neighbouring threads. Its vectors are
// only notation: they are taken apart later, but for the wide loads and stores.
class CoarseBuilder final : public widen::LaneBuilder {
 public:
  using LaneBuilder::LaneBuilder;

  bool widen_for_target(llvm::Instruction& instruction) override;
  llvm::Value* any(llvm::Value* lanes) override { return CreateOr(elements(lanes)); }
  llvm::Value* all(llvm::Value* lanes) override { return CreateAnd(elements(lanes)); }

 private:
  llvm::SmallVector<llvm::Value*> elements(llvm::Value* vector);
  llvm::Value* pack(llvm::Type* type, llvm::function_ref<llvm::Value*(unsigned lane)> element);
  llvm::Value* repeat(llvm::Instruction& instruction);
  llvm::Value* compute_with_ones(llvm::Instruction& instruction);
  llvm::Value* load_chunks(llvm::LoadInst& load);
  void store_pieces(llvm::StoreInst& store);
  llvm::Value* shuffle(llvm::CallInst& call);
};

// What the starts of all rows and planes are multiples of, up to 16 bytes. A pitch that the code
// does not spell out counts as such a multiple.
std::int64_t row_alignment(const llvm::Value* pointer);

// Marks the address of each load and store as a candidate for one wide access.
void mark_addresses(llvm::Function& function);

// That such an address is aligned as it would be if every size and offset that the code does not
// spell out were a multiple of 16.
std::optional<widen::Assumption> assume_alignment(llvm::Instruction& instruction,
                                                  const analysis::Shapes& shapes, unsigned factor);

}  // namespace lanewise::cuda
