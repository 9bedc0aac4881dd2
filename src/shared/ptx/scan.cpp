#include "ptx/scan.h"

#include <algorithm>
#include <cctype>
#include <utility>

namespace lanewise::ptx {
namespace {

using std::string_view;

// Removes the text up to the end of `mark`, or all of it, and returns what came before the mark.
string_view take_until(string_view& text, string_view mark) {
  const string_view before = text.substr(0, text.find(mark));
  text.remove_prefix(std::min(text.size(), before.size() + mark.size()));
  return before;
}

string_view take_token(string_view& text) {
  const string_view token = text.substr(0, std::max<std::size_t>(first_word(text).size(), 1));
  text.remove_prefix(token.size());
  return token;
}

// Returns what was dropped.
string_view drop_space(string_view& text) {
  const string_view before = std::exchange(text, skip_space(text));
  return before.substr(0, before.size() - text.size());
}

// A directive needs no semicolon, so it also ends with its line.
void take_operands(string_view& text, Outline& statement) {
  statement.tokens.clear();
  for (string_view rest = text;; text = rest) {
    const bool ends_line = drop_space(rest).find('\n') != string_view::npos;
    if (rest.empty() || (ends_line && statement.opcode.starts_with('.'))) return;
    const string_view token = take_token(rest);
    if (token == ";") {
      text = rest;
      return;
    }
    statement.tokens.push_back(token);
  }
}

}  // namespace

bool Outline::is(string_view base, string_view modifiers) const {
  string_view own = opcode;
  if (take_until(own, ".") != base && !base.empty()) return false;
  while (!modifiers.empty()) {
    const string_view wanted = take_until(modifiers, ".");
    bool is_found = false;
    for (string_view rest = own; !rest.empty();) is_found |= take_until(rest, ".") == wanted;
    if (!is_found) return false;
  }
  return true;
}

bool Outline::has_token(string_view token) const { return std::ranges::count(tokens, token) > 0; }

void scan(string_view text, const std::function<void(const Outline&)>& visit) {
  Outline statement;
  while (true) {
    const string_view space = drop_space(text);
    if (text.empty()) return;
    if (const std::size_t mark = space.rfind(" inline asm"); mark != string_view::npos) {
      statement.is_inline = space.substr(0, mark).ends_with("begin");
    }
    const auto* start = text.begin();
    if (text.starts_with('@')) {
      for (take_token(text); drop_space(text), take_token(text) == "!";) continue;
      drop_space(text);
    }
    statement.guard = {start, text.begin()};
    statement.opcode = take_token(text);
    if (first_word(statement.opcode).empty() || skip_space(text).starts_with(':')) continue;
    take_operands(text, statement);
    statement.text = {start, text.begin()};
    visit(statement);
  }
}

std::string rewrite(string_view text, const std::function<std::string(const Outline&)>& edit) {
  std::string result;
  const auto* copied = text.begin();
  scan(text, [&](const Outline& statement) {
    const std::string replacement = edit(statement);
    if (replacement.empty()) return;
    result.append(copied, statement.text.begin()).append(replacement);
    copied = statement.text.end();
  });
  return result.append(copied, text.end());
}

string_view header_value(string_view text, string_view directive) {
  while (drop_space(text), !text.empty() && take_token(text) != directive) continue;
  return first_word(skip_space(text));
}

string_view skip_space(string_view text) {
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\n\r\v\f"), text.size()));
    const bool is_line_comment = text.starts_with("//");
    if (!is_line_comment && !text.starts_with("/*")) return text;
    text.remove_prefix(2);
    take_until(text, is_line_comment ? "\n" : "*/");
  }
}

string_view first_word(string_view text) {
  const bool is_decimal = !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) &&
                          !text.starts_with("0x") && !text.starts_with("0X");
  string_view rest = text;
  while (!rest.empty()) {
    const unsigned char letter = rest.front();
    const bool is_exponent_sign = is_decimal && (letter == '-' || letter == '+') &&
                                  std::tolower(text[text.size() - rest.size() - 1]) == 'e';
    if (rest.starts_with("${")) {
      take_until(rest, "}");
    } else if (rest.starts_with("::")) {
      rest.remove_prefix(2);
    } else if (std::isalnum(letter) || string_view("_$%.").find(letter) != string_view::npos ||
               is_exponent_sign) {
      rest.remove_prefix(1);
    } else {
      break;
    }
  }
  return text.substr(0, text.size() - rest.size());
}

}  // namespace lanewise::ptx
