#pragma once

#include "fusion/emit/emission.h"
#include "fusion/model/group.h"

namespace lanewise::fusion {

// The cells of one element, as local variables. Beside each piece of a cell, flags say whether it
// has been stored to. They fold to constants unless the store is conditional.
class HeldCells {
 public:
  // Starts with nothing held, where the builder is.
  HeldCells(Emission& emission, const Chain& chain, bool may_store_early = false);

  // Whether a store is best left where it is, and not to `write_back`.
  bool stores_early(const Touch& touch) const;

  // These do nothing to an access that uses none of the cells, and move the builder.
  void serve_load(const Touch& touch, llvm::Instruction& load);
  // Returns whether the cells took the value. If `defers`, `write_back` makes the store.
  bool take_store(const Touch& touch, llvm::Instruction& store, bool defers);

  // Gives a load's users the bytes at `origin` in a cell. Unless those are sure to be held, the
  // load still supplies the ones that are not.
  void serve(llvm::Instruction& load, unsigned cell, std::int64_t origin, bool is_sure);
  void write_back(llvm::Value* element);

 private:
  // Bytes that every access takes all or none of.
  struct Piece {
    std::int64_t origin;
    std::int64_t size;
    llvm::Type* type;
    llvm::Value* is_held;
    llvm::Value* is_dirty;
    llvm::MaybeAlign alignment;  // in memory; unset if it is never written back
  };
  struct Held {
    const Cell* cell;
    llvm::AllocaInst* bytes;
    std::vector<Piece> pieces;
  };
  struct Place {
    unsigned cell;
    std::int64_t origin;
  };

  std::vector<Piece> split(const Cell& cell);
  llvm::AllocaInst* new_bytes(const Cell& cell);
  llvm::Value* address_of(const Cell& cell, llvm::Value* element);
  llvm::Value* at(const Held& held, llvm::Value* bytes, std::int64_t origin);
  llvm::Value* load(const Held& held, llvm::Value* bytes, llvm::Type* type, std::int64_t origin);
  void store(const Held& held, llvm::Value* bytes, llvm::Value* value, std::int64_t origin);

  Emission& emission_;
  llvm::IRBuilder<>& builder_;
  bool may_store_early_;
  std::vector<Held> cells_;
  llvm::DenseMap<const Touch*, Place> places_;
};

}  // namespace lanewise::fusion
