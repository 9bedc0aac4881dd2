#include "cuda/workarounds/mend_ptx.h"

#include <fmt/format.h>

#include "cuda/workarounds/expand_lop3.h"

namespace lanewise::cuda {
namespace {

using namespace llvm;

// Of LLVM's registers %rs1, %r1 and %rd1, and 0 for any other operand.
unsigned register_bits(StringRef operand) {
  const StringRef kind = operand.rtrim("0123456789");
  return kind == "%rs" ? 16 : kind == "%r" ? 32 : kind == "%rd" ? 64 : 0;
}

// LLVM's registers have no type, and it stores the low bytes of a wide one directly. If the
// assembler takes that register for a float, it converts the number instead of cutting its bits.
std::string type_narrow_store(const ptx::Outline& store) {
  if (store.is("st", "param") || store.tokens.empty()) return "";
  const std::string_view value = store.tokens.back();
  const unsigned bits = register_bits(value);
  unsigned stored = 0;
  const StringRef type = StringRef(store.opcode).rsplit('.').second;
  if (type.drop_while(isAlpha).getAsInteger(10, stored) || stored >= bits) return "";
  return fmt::format("{{ .reg .u{0} stored; mov.b{0} stored, {1};\n\t{2}stored; }}", bits, value,
                     std::string_view(store.text.begin(), value.begin()));
}

// Where a move takes only the high half of a product, as in __umulhi, the assembler may regroup a
// later multiplication as if it took the low half. The tokens are { _ , half } , whole.
std::string shift_high_half(const ptx::Outline& move) {
  const auto& tokens = move.tokens;
  if (tokens.size() != 7 || tokens[0] != "{" || !move.guard.empty()) return "";
  if (tokens[1] != "_" && (tokens[1] != "tmp" || move.is_inline)) return "";
  return fmt::format("{{ .reg .u64 high; shr.u64 high, {}, 32; cvt.u32.u64 {}, high; }}", tokens[6],
                     tokens[3]);
}

}  // namespace

std::string mend_ptx(StringRef code) {
  return ptx::rewrite(code, [](const ptx::Outline& statement) {
    if (statement.is("st")) return type_narrow_store(statement);
    return statement.is("mov", "b64") ? shift_high_half(statement) : expand_lop3(statement);
  });
}

}  // namespace lanewise::cuda
