#include "elements.h"

#include <fmt/format.h>

#include <algorithm>

namespace lanewise::python {
namespace {

using Kind = Type::Kind;

struct Spelling {
  Kind kind;
  char letter;  // NumPy's
  dlpack::Code code;
};
constexpr std::array<Spelling, 6> spellings{{{Kind::floating, 'f', dlpack::Code::Float},
                                             {Kind::signed_integer, 'i', dlpack::Code::Int},
                                             {Kind::unsigned_integer, 'u', dlpack::Code::UInt},
                                             {Kind::boolean, 'b', dlpack::Code::Bool},
                                             {Kind::complex, 'c', dlpack::Code::Complex},
                                             {Kind::bfloat16, 'u', dlpack::Code::Bfloat}}};

const Spelling* find_spelling(auto Spelling::* field, auto value) {
  const auto found = std::ranges::find(spellings, value, field);
  return found == spellings.end() ? nullptr : &*found;
}

ElementType inspect(nb::handle dtype) {
  const auto size = nb::cast<std::size_t>(dtype.attr("itemsize"));
  const std::string name = nb::str(dtype).c_str();
  if (size == 0 || nb::cast<bool>(dtype.attr("hasobject"))) {
    throw UsageError(fmt::format("a kernel cannot use elements of dtype {}", name));
  }
  if (!nb::cast<bool>(dtype.attr("isnative"))) {
    throw UsageError(fmt::format("dtype {} is not in the machine's byte order", name));
  }
  if (name == "bfloat16") return {Kind::bfloat16, size};
  const char letter = nb::cast<char>(dtype.attr("kind"));
  if (letter == 'S' && size == 1) return {Kind::signed_integer, size};
  const Spelling* spelling = find_spelling(&Spelling::letter, letter);
  return {spelling ? spelling->kind : Kind::record, size};
}

}  // namespace

nb::module_ numpy() { return nb::module_::import_("numpy"); }

ElementType element_of(dlpack::Number number) {
  const std::size_t bits = std::size_t{number.bits} * number.lanes;
  if (bits == 0 || bits % 8 != 0) {
    throw UsageError(fmt::format("a kernel cannot use elements of {} bits", bits));
  }
  const Spelling* spelling = find_spelling(&Spelling::code, dlpack::Code{number.code});
  return {spelling && number.lanes == 1 ? spelling->kind : Kind::record, bits / 8};
}

ElementType element_of(nb::handle numpy_dtype) {
  // By identity: NumPy has one object for each plain type.
  constexpr std::size_t most_known = 32;
  static auto& known = *new std::vector<std::pair<nb::object, ElementType>>;
  for (const auto& [dtype, element] : known) {
    if (dtype.is(numpy_dtype)) return element;
  }
  const ElementType element = inspect(numpy_dtype);
  if (known.size() == most_known) known.clear();
  known.emplace_back(nb::borrow(numpy_dtype), element);
  return element;
}

std::optional<dlpack::Number> to_dlpack(ElementType element) {
  if (element.kind == Kind::none) return nb::dtype<std::uint8_t>();
  const Spelling* spelling = find_spelling(&Spelling::kind, element.kind);
  if (!spelling) return std::nullopt;
  return dlpack::Number{static_cast<std::uint8_t>(spelling->code),
                        static_cast<std::uint8_t>(element.size * 8), 1};
}

DataType::DataType(nb::handle dtype) {
  nb::object name = nb::borrow(dtype);
  if (name_of_type(dtype) == "torch.dtype") name = nb::str(dtype).attr("removeprefix")("torch.");
  if (nb::isinstance<nb::str>(name) && name.equal(nb::str("bfloat16"))) {
    element = {Kind::bfloat16, 2};
    return;
  }
  given = numpy().attr("dtype")(name);
  element = element_of(given);
}

nb::object DataType::to_numpy() const {
  if (given.is_valid()) return given;
  const Spelling* spelling = find_spelling(&Spelling::kind, element.kind);
  const char letter = spelling ? spelling->letter : element.kind == Kind::record ? 'V' : 'u';
  return numpy().attr("dtype")(fmt::format("{}{}", letter, element.size));
}

std::string DataType::name() const {
  return element.kind == Kind::bfloat16 ? "bfloat16" : nb::str(to_numpy()).c_str();
}

std::shared_ptr<const Fields> DataType::fields() const {
  return element.kind == Kind::record && given.is_valid() ? Fields::of(given) : nullptr;
}

}  // namespace lanewise::python
