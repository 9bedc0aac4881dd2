#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Instructions.h>

#include <map>

#include "protocol/variant.h"

namespace lanewise::cpu {

// A load or store of one field of a struct.
struct FieldAccess {
  llvm::Instruction* instruction;
  int field;
};

// An address as a sum of multiples of values, and a constant.
struct AddressSum {
  // A value, and how it is widened to 64 bits: by the opcode of a cast, or 0.
  using Term = std::pair<const llvm::Value*, unsigned>;

  std::map<Term, std::uint64_t> terms;
  std::uint64_t constant = 0;
};

// Finds the accesses that lie a constant distance apart in each thread, as a struct's fields do.
class FieldFinder {
 public:
  explicit FieldFinder(const protocol::Specialization& facts) : may_wrap_(facts.small_buffers) {}

  const AddressSum& sum_of(const llvm::Value* pointer, const llvm::DataLayout& layout);

  // The accesses of one block that lie within `fields` neighbouring values and can be made as one.
  // In program order, starting with `access`, from whose field the others count.
  llvm::SmallVector<FieldAccess> neighbours(llvm::Instruction& access, unsigned fields);

 private:
  void add(AddressSum& sum, AddressSum::Term term, std::uint64_t scale,
           const llvm::DataLayout& layout, unsigned depth) const;

  bool may_wrap_;  // addresses in one buffer are told apart by their low 32 bits
  std::map<const llvm::Value*, AddressSum> sums_;
};

}  // namespace lanewise::cpu
