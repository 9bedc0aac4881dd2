#include "cuda/compile/type_narrow_stores.h"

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

}  // namespace

std::string type_narrow_stores(StringRef ptx) {
  std::string result;
  result.reserve(ptx.size());
  while (!ptx.empty()) {
    StringRef line;
    std::tie(line, ptx) = ptx.split('\n');
    const auto [start, value] = line.split("], ");
    const unsigned bits = register_bits(value);
    if (bits != 0 && stores_fewer_bits(line, bits)) {
      result += fmt::format("\t{{ .reg .u{0} stored; mov.b{0} stored, {1}\n{2}], stored; }}", bits,
                            value.str(), start.str());
    } else {
      result += line;
    }
    result += '\n';
  }
  return result;
}

}  // namespace lanewise::cuda
