#include "io/npy_header.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "lanewise/error.h"

namespace lanewise::cli {
namespace {

// Reads the few Python literals that a header can hold.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  bool accept(std::string_view token) {
    skip_spaces();
    if (!text_.substr(position_).starts_with(token)) return false;
    position_ += token.size();
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(fmt::format("'{}'", token));
  }

  std::string_view string() {
    if (!accept("'") && !accept("\"")) fail("a string");
    const std::size_t start = position_;
    const std::size_t end = text_.find(text_[start - 1], start);
    if (end == std::string_view::npos) fail("the end of a string");
    position_ = end + 1;
    return text_.substr(start, end - start);
  }

  bool boolean() {
    if (accept("True")) return true;
    if (!accept("False")) fail("True or False");
    return false;
  }

  std::int64_t integer() {
    skip_spaces();
    std::int64_t value = 0;
    auto [end, error] = std::from_chars(text_.begin() + position_, text_.end(), value);
    if (error != std::errc()) fail("a 64-bit integer");
    position_ = end - text_.begin();
    accept("L");  // written by Python 2
    return value;
  }

  // Calls `item` for each item between the brackets.
  void sequence(std::string_view open, std::string_view close, auto item) {
    expect(open);
    while (!accept(close)) {
      item();
      if (!accept(",")) return expect(close);
    }
  }

 private:
  void skip_spaces() {
    position_ = std::min(text_.find_first_not_of(" \t\r\n", position_), text_.size());
  }

  [[noreturn]] void fail(std::string_view wanted) const {
    throw UsageError(
        fmt::format("its header is malformed: expected {} at character {}", wanted, position_));
  }

  std::string_view text_;
  std::size_t position_ = 0;
};

std::string type_code(const DataType& type) { return type.kind + std::to_string(type.size); }

DataType parse_type(std::string_view description) {
  const bool has_order = description.find_first_of("<>|=") == 0;
  const auto types = data_types();
  const auto type = std::ranges::find(types, description.substr(has_order ? 1 : 0), type_code);
  if (type == types.end()) {
    throw UsageError(
        fmt::format("its type, '{}', is not supported; use bool, an integer, float16 to float64, "
                    "complex64 or complex128",
                    description));
  }
  return *type;
}

}  // namespace

NpyHeader parse_npy_header(std::string_view text) {
  std::optional<std::string_view> description;
  std::optional<bool> fortran_order;
  std::optional<std::vector<std::int64_t>> shape;

  Scanner scanner(text);
  scanner.sequence("{", "}", [&] {
    const std::string_view key = scanner.string();
    scanner.expect(":");
    if (key == "descr") {
      if (scanner.accept("[")) {
        throw UsageError("its structured type is not supported; save array.view('uint8')");
      }
      description = scanner.string();
    } else if (key == "fortran_order") {
      fortran_order = scanner.boolean();
    } else if (key == "shape") {
      shape = std::vector<std::int64_t>();
      scanner.sequence("(", ")", [&] { shape->push_back(scanner.integer()); });
    } else {
      throw UsageError(fmt::format("its header has the unknown key '{}'", key));
    }
  });
  if (!description || !fortran_order || !shape) {
    throw UsageError("its header lacks 'descr', 'fortran_order' or 'shape'");
  }
  return {Layout(parse_type(*description), *shape), description->starts_with('>'), *fortran_order};
}

std::string format_npy_header(const Layout& layout) {
  return fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                     layout.type().size == 1 ? '|' : '<', type_code(layout.type()),
                     fmt::join(layout.shape(), ", "), layout.shape().size() == 1 ? "," : "");
}

}  // namespace lanewise::cli
