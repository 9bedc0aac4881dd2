#include "cuda/workarounds/mend_ptx.h"

#include <llvm/ADT/STLExtras.h>
#include <array>
#include <set>
#include "ptx/parse.h"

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

using ptx::Operand;

// A function of three bits is named by its truth table. These are the inputs themselves.
constexpr std::array<int, 3> input_tables{0xf0, 0xcc, 0xaa};

struct Formula {
  int cost = 1000;
  const char* operation = nullptr;
  SmallVector<int, 2> operands;
};

std::array<Formula, 256> find_shortest_formulas() {
  std::array<Formula, 256> best;
  for (const int input : input_tables) best[input].cost = 0;
  for (bool has_improved = true; std::exchange(has_improved, false);) {
    const auto offer = [&](int table, int cost, const char* operation,
                           SmallVector<int, 2> operands) {
      if (cost >= best[table].cost) return;
      best[table] = {cost, operation, std::move(operands)};
      has_improved = true;
    };
    for (int x = 0; x < 256; ++x) {
      offer(x ^ 255, best[x].cost + 1, "not", {x});
      for (int y = 0; y <= x; ++y) {
        const int cost = best[x].cost + best[y].cost + 2;
        offer(x & y, cost, "and", {x, y});
        offer(x | y, cost, "or", {x, y});
        offer(x ^ y, cost, "xor", {x, y});
      }
    }
  }
  return best;
}

// Appends the instructions for a table, and returns the operand that holds their result.
std::string emit(int table, ArrayRef<Operand> inputs, std::string& code, int& registers) {
  static const std::array<Formula, 256> formulas = find_shortest_formulas();
  if (const auto* input = find(input_tables, table); input != input_tables.end()) {
    const Operand& operand = inputs[input - input_tables.begin()];
    return operand.name.empty() ? fmt::format("{}", static_cast<std::uint32_t>(operand.number))
                                : operand.name.str();
  }
  std::string operands;
  for (const int part : formulas[table].operands)
    operands += ", " + emit(part, inputs, code, registers);
  std::string result = fmt::format("logic{}", registers++);
  code +=
      fmt::format(" .reg .b32 {0}; {1}.b32 {0}{2};", result, formulas[table].operation, operands);
  return result;
}

// What the parser does not understand is left for the assembler to judge.
std::string expand(const ptx::Outline& lop3) try {
  const std::vector<Operand> operands = ptx::parse(lop3.text).at(0).operands;
  if (operands.size() != 5) throw ptx::Unsupported("");
  const ArrayRef inputs = ArrayRef(operands).slice(1, 3);
  // Two different constants, as in unpacking small numbers, are safe and would cost more.
  std::set<std::uint32_t> constants;
  for (const Operand& input : inputs) {
    if (input.real) throw ptx::Unsupported("");
    if (input.name.empty()) constants.insert(input.number);
  }
  if (constants.size() >= 2) return "";
  std::string code;
  int registers = 0;
  const std::string result = emit(operands[4].number & 255, inputs, code, registers);
  return fmt::format("{{{} {}mov.b32 {}, {}; }}", code, lop3.guard, operands[0].name.str(), result);
} catch (const ptx::Unsupported&) {
  return "";
}

}  // namespace

std::string mend_ptx(StringRef code) {
  return ptx::rewrite(code, [](const ptx::Outline& statement) {
    if (statement.is("st")) return type_narrow_store(statement);
    return statement.is("mov", "b64") ? shift_high_half(statement) : expand_lop3(statement);
  });
}

std::string expand_lop3(const ptx::Outline& statement) {
  return statement.opcode == "lop3.b32" ? expand(statement) : "";
}

}  // namespace lanewise::cuda
