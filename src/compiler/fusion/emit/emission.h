#pragma once

#include "fusion/emit/copy_code.h"
#include "fusion/emit/operands.h"

namespace lanewise::fusion {

// The state of building one group's code.
struct Emission {
  llvm::IRBuilder<>& builder;
  Importer& importer;
  Operands operands;
  llvm::ArrayRef<ByteRange> written;  // by the whole group
  // A GPU gains from making all loads first, and a CPU from having fewer values to hold.
  bool stores_early = false;

  // A shared array, and the offset in its allocation that its first byte stands for in this block.
  struct Staging {
    llvm::Value* array;
    llvm::Value* start;
  };
  std::vector<Staging> stagings;  // as in Group::staged

  llvm::Value* staged_address(unsigned staging, llvm::Value* offset) {
    return builder.CreatePtrAdd(stagings[staging].array,
                                builder.CreateSub(offset, stagings[staging].start));
  }

  // An operand of the same type as `like`.
  llvm::Value* integer(const llvm::Value* like, std::int64_t value) {
    return operands.integer(like->getType(), value);
  }

  llvm::Value* address(const protocol::Address& origin, std::int64_t stride, llvm::Value* element) {
    llvm::Value* index = builder.CreateSExt(element, builder.getInt64Ty());
    if (stride < 0) index = builder.CreateNeg(index);
    return builder.CreateGEP(llvm::ArrayType::get(builder.getInt8Ty(), std::abs(stride)),
                             operands.pointer(origin), index);
  }
};

}  // namespace lanewise::fusion
