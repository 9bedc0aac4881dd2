#pragma once

#include <llvm/IR/Instruction.h>

#include "protocol/checks.h"

namespace lanewise::cpu {

// Whether it comes from the headers that we supply, or from no source at all.
bool is_in_headers(const llvm::Instruction& instruction);

// Numbers the sites and objects of one binary.
class Tables {
 public:
  // Fills in the site's line, and returns its number.
  llvm::Value* add_site(const llvm::Instruction& instruction, protocol::CheckSite site = {});
  // For a kernel's hidden parameter.
  void add_variable(const llvm::Argument& address, const std::string& symbol);
  // The number of the object that a pointer is known to start, or 0.
  std::uint32_t object_at(const llvm::Value& pointer);

  protocol::CheckTables& contents() { return tables_; }
  protocol::CheckTables take() { return std::move(tables_); }

 private:
  std::uint32_t add_object(const llvm::Value& start, protocol::CheckObject object);

  protocol::CheckTables tables_;
  llvm::DenseMap<const llvm::Value*, std::uint32_t> objects_;
};

}  // namespace lanewise::cpu
