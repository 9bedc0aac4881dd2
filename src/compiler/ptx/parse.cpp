#include "ptx/parse.h"

#include <llvm/ADT/StringExtras.h>
#include <array>
#include "ptx/scan.h"

namespace lanewise::ptx {
namespace {

using namespace llvm;

class Parser {
 public:
  explicit Parser(StringRef text) : rest_(text) {}

  std::vector<Statement> statements() {
    std::vector<Statement> all;
    while (skip_space(), !rest_.empty()) {
      if (!accept(";")) all.push_back(statement());
    }
    return all;
  }

 private:
  static constexpr unsigned max_depth = 32;

  [[noreturn]] void fail() const {
    const StringRef line = start_.take_until([](char c) { return c == ';' || c == '\n'; });
    throw Unsupported(fmt::format("the inline PTX '{}'", line.trim().str()));
  }

  void skip_space() { rest_ = ptx::skip_space(rest_); }

  bool accept(StringRef token) {
    skip_space();
    return rest_.consume_front(token);
  }

  void expect(StringRef token) {
    if (!accept(token)) fail();
  }

  // A name, a number, or an opcode with its modifiers.
  StringRef word() {
    skip_space();
    const std::size_t length = first_word(rest_).size();
    if (length == 0) fail();
    return std::exchange(rest_, rest_.drop_front(length)).take_front(length);
  }

  Statement statement() {
    start_ = rest_;
    if (accept("{")) return {Statement::Kind::open_scope};
    if (accept("}")) return {Statement::Kind::close_scope};
    Statement result;
    if (accept("@")) result.guard = factor(0);
    result.name = word();
    if (accept(":")) return {Statement::Kind::label, result.name};
    if (result.name == ".pragma") {
      rest_ = rest_.split(';').second;
    } else if (result.name.starts_with(".reg")) {
      declaration(result);
    } else if (!accept(";")) {
      do {
        result.operands.push_back(operand(0));
      } while (accept(","));
      expect(";");
    }
    return result;
  }

  void declaration(Statement& result) {
    result.declared_type = (result.name == ".reg" ? word() : result.name.substr(4)).drop_front();
    result.name = ".reg";
    do {
      Operand& name = result.operands.emplace_back(Operand{word()});
      if (!accept("<")) continue;
      name.number = factor(0).number;
      expect(">");
    } while (accept(","));
    expect(";");
  }

  Operand operand(unsigned depth) {
    if (depth > max_depth) fail();
    Operand result;
    if (accept("{")) {
      do {
        result.parts.push_back(operand(depth + 1));
      } while (accept(","));
      expect("}");
    } else if (accept("[")) {
      result = sum(depth);
      expect("]");
    } else if (result = bits(depth); accept("|")) {
      result = {.parts = {result, sum(depth)}};
    }
    return result;
  }

  std::uint64_t integer(const Operand& operand) const {
    if (!operand.name.empty() || operand.real) fail();
    return operand.number;
  }

  // The operators from `level` on, each of which binds more tightly than the last. After a name,
  // '|' joins two results instead.
  Operand bits(unsigned depth, std::size_t level = 0) {
    constexpr std::array symbols{"|", "^", "&"};
    if (level == symbols.size()) return sum(depth);
    Operand result = bits(depth, level + 1);
    while (result.name.empty() && accept(symbols[level])) {
      const std::uint64_t left = integer(result), right = integer(bits(depth, level + 1));
      result.number = std::array{left | right, left ^ right, left & right}[level];
    }
    return result;
  }

  Operand sum(unsigned depth) {
    Operand result = product(depth);
    while (accept("+") || rest_.starts_with("-")) result.number += integer(product(depth));
    return result;
  }

  Operand product(unsigned depth) {
    Operand result = factor(depth);
    while (accept("*")) result.number = integer(result) * integer(factor(depth));
    return result;
  }

  Operand factor(unsigned depth) {
    if (depth > max_depth) fail();
    if (accept("!")) return {.name = word(), .is_negated = true};
    if (accept("~")) return {.number = ~integer(factor(depth + 1))};
    if (accept("-")) {
      const Operand positive = factor(depth + 1);
      return positive.real ? Operand{.real = -*positive.real}
                           : Operand{.number = -integer(positive)};
    }
    if (accept("(")) {
      Operand inner = bits(depth + 1);
      expect(")");
      return inner;
    }
    const StringRef text = word();
    return isDigit(text.front()) ? literal(text) : Operand{text};
  }

  Operand literal(StringRef text) const {
    std::uint64_t bits = 0;
    if (text.starts_with_insensitive("0f") && !text.substr(2).getAsInteger(16, bits)) {
      return {.real = APFloat(std::bit_cast<float>(static_cast<std::uint32_t>(bits)))};
    }
    if (text.starts_with_insensitive("0d") && !text.substr(2).getAsInteger(16, bits)) {
      return {.real = APFloat(std::bit_cast<double>(bits))};
    }
    if (!text.rtrim('U').getAsInteger(0, bits)) return {.number = bits};
    double real = 0;
    if (text.getAsDouble(real)) fail();
    return {.real = APFloat(real)};
  }

  StringRef rest_;
  StringRef start_;  // of the statement
};

}  // namespace

std::vector<Statement> parse(StringRef text) { return Parser(text).statements(); }

}  // namespace lanewise::ptx
