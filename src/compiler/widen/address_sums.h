#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/Value.h>

#include <map>

namespace lanewise::widen {

// An address as a sum of multiples of values, and a constant.
struct AddressSum {
  // A value, and how it is widened to 64 bits: by the opcode of a cast, or 0.
  using Term = std::pair<const llvm::Value*, unsigned>;

  std::map<Term, std::uint64_t> terms;
  std::uint64_t constant = 0;
};

// How far an address moves in each iteration of a loop: `bytes + per_block * gridDim.x`.
struct Growth {
  std::int64_t bytes = 0;
  std::int64_t per_block = 0;

  bool operator==(const Growth&) const = default;
};

// Two addresses with the same terms, both of which are accessed, differ by their constants.
class AddressSums {
 public:
  // With small buffers the low 32 bits tell addresses apart, so indices may wrap.
  AddressSums(const llvm::DataLayout& layout, bool small_buffers)
      : layout_(layout), may_wrap_(small_buffers) {}

  const AddressSum& of(const llvm::Value* pointer);
  // A guess, for choosing optimisations; zero if the address moves in any other way. Needs a latch.
  Growth growth(const llvm::Value* pointer, const llvm::Loop& loop);

 private:
  void add(AddressSum& sum, AddressSum::Term term, std::uint64_t scale, unsigned depth) const;

  const llvm::DataLayout& layout_;
  bool may_wrap_;
  std::map<const llvm::Value*, AddressSum> sums_;
};

}  // namespace lanewise::widen
