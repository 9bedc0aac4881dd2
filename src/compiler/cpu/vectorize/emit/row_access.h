#pragma once

#include "cpu/vectorize/emit/vector_builder.h"

namespace lanewise::cpu {

// The longest struct, in fields, that one wide access and shuffles still reach faster than a
// gather.
constexpr std::int64_t max_fields = 8;
constexpr std::int64_t cache_line = 64;

// A load, store or atomic operation of the thread's code, seen across the lanes of a row.
class RowAccess {
 public:
  RowAccess(VectorBuilder& builder, llvm::Instruction& instruction);

  llvm::Instruction& instruction;
  llvm::Value* const pointer;
  llvm::Type* const type;
  const std::int64_t size;
  // The bytes between the addresses of neighbouring active lanes, if that is constant.
  const std::optional<std::int64_t> step;

  bool is_contiguous() const { return is_packed() && step && std::abs(*step) == size; }
  // Whether a vector of the type has the same layout as an array of it.
  bool is_packed() const;

  // The address that the first lane would use if it were active. Needs a step.
  llvm::Value* start(unsigned row, llvm::Value* lanes) const;

  // These need a contiguous access, and touch only the memory of `lanes`.
  llvm::Value* load(unsigned row, llvm::Value* lanes) const;
  void store(unsigned row, llvm::Value* lanes, llvm::Value* values) const;
  // Whether those two can take a partial mask without going lane by lane.
  bool supports_masks() const;
  bool has_cheap_masked_store() const;
  // Where they cannot, a row that lies in one page with an active lane can still be loaded whole.
  llvm::Value* is_readable(unsigned row, llvm::Value* lanes) const;
  llvm::Value* load_whole(unsigned row, llvm::Value* lanes) const;

  // Whether the memory between and beside the lanes' may be read, and written back. Needs a step.
  bool may_touch_neighbours() const;
  // These access the chosen elements of a vector that lies among the lanes' memory.
  llvm::Value* load_some(llvm::Value* address, llvm::Value* chosen) const;
  void store_some(llvm::Value* address, llvm::Value* chosen, llvm::Value* values) const;

  // Gives a new memory instruction what is known about the original's aliasing.
  llvm::Instruction* annotate(llvm::Instruction* access) const;

 private:
  llvm::Value* lowest(unsigned row, llvm::Value* lanes) const;
  llvm::Value* in_memory_order(llvm::Value* vector) const;

  VectorBuilder& builder_;
};

void emit_prefetch(llvm::IRBuilderBase& builder, llvm::Value* start, std::int64_t bytes);

// The address and type of a load, store or atomic operation.
llvm::Value* accessed_pointer(llvm::Instruction& instruction);
llvm::Type* accessed_type(llvm::Instruction& instruction);

}  // namespace lanewise::cpu
