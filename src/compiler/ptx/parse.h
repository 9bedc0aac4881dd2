#pragma once

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/StringRef.h>

#include <optional>
#include <stdexcept>
#include <vector>

namespace lanewise::ptx {

// Says which construct has no meaning here. The caller adds the source line.
struct Unsupported : std::runtime_error {
  using runtime_error::runtime_error;
};

// A register plus a constant, or either alone. Brackets around an address are dropped.
struct Operand {
  llvm::StringRef name;
  std::uint64_t number = 0;
  std::optional<llvm::APFloat> real;
  bool is_negated = false;     // a predicate after '!'
  std::vector<Operand> parts;  // of "{a, b}" or "a|b"
};

struct Statement {
  enum class Kind { open_scope, close_scope, label, instruction };

  Kind kind = Kind::instruction;
  llvm::StringRef name;  // the label, or the opcode with its modifiers
  std::optional<Operand> guard;
  std::vector<Operand> operands;  // for ".reg", names whose number is the count in "r<4>"
  llvm::StringRef declared_type;  // for ".reg"
};

// The statements point into `text`.
std::vector<Statement> parse(llvm::StringRef text);

}  // namespace lanewise::ptx
