#include "cuda/workarounds/mend_ptx.h"

#include <fmt/format.h>

namespace lanewise::cuda {
namespace {

using namespace llvm;

// Of "%rs1;", "%r1;" or "%rd1;", and 0 for any other operand.
unsigned register_bits(StringRef operand) {
  if (!operand.consume_front("%r") || !operand.consume_back(";")) return 0;
  const unsigned bits = operand.consume_front("s") ? 16 : operand.consume_front("d") ? 64 : 32;
  return all_of(operand, isDigit) ? bits : 0;
}

// Of a line such as "st.global.b16 [%rd1], %r1;".
bool stores_fewer_bits(StringRef line, unsigned bits) {
  const StringRef opcode = line.ltrim().take_until(isSpace);
  unsigned stored = 0;
  return opcode.starts_with("st.") && !opcode.starts_with("st.param") &&
         !opcode.rsplit('.').second.drop_while(isAlpha).getAsInteger(10, stored) && stored < bits;
}

// LLVM's registers have no type, and it stores the low bytes of a wide one directly. If the
// assembler takes that register for a float, it converts the number instead of cutting its bits.
std::optional<std::string> type_narrow_store(StringRef line) {
  const auto [start, value] = line.split("], ");
  const unsigned bits = register_bits(value);
  if (bits == 0 || !stores_fewer_bits(line, bits)) return {};
  return fmt::format("\t{{ .reg .u{0} stored; mov.b{0} stored, {1}\n{2}], stored; }}", bits,
                     value.str(), start.str());
}

// Where a move takes only the high half of a product, as in __umulhi, the assembler may regroup a
// later multiplication as if it took the low half.
std::optional<std::string> shift_high_half(StringRef line) {
  line = line.ltrim();
  if (!line.consume_front("mov.b64 \t{_, ") &&
      !line.consume_front("{ .reg .b32 tmp; mov.b64 {tmp, ")) {
    return {};
  }
  const auto [half, whole] = line.split(';').first.split("}, ");
  return fmt::format("\t{{ .reg .u64 high; shr.u64 high, {}, 32; cvt.u32.u64 {}, high; }}",
                     whole.str(), half.str());
}

}  // namespace

std::string mend_ptx(StringRef ptx) {
  std::string result;
  result.reserve(ptx.size());
  while (!ptx.empty()) {
    StringRef line;
    std::tie(line, ptx) = ptx.split('\n');
    std::optional<std::string> mended = type_narrow_store(line);
    if (!mended) mended = shift_high_half(line);
    result += mended ? StringRef(*mended) : line;
    result += '\n';
  }
  return result;
}

}  // namespace lanewise::cuda
