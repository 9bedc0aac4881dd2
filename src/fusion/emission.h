#pragma once

#include "fusion/copy_code.h"
#include "fusion/operands.h"

namespace lanewise::fusion {

// The state of building one group's code.
struct Emission {
  llvm::IRBuilder<>& builder;
  Importer& importer;
  Operands operands;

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
