#include "value_kind.h"

#include <fmt/format.h>

#include "buffer.h"
#include "texture.h"

namespace lanewise::python {
namespace {

ValueKind classify(nb::handle value) {
  const nb::handle type = value.type();
  const auto is_numpy = [&](const char* name) { return derives_from(type, "numpy", name); };
  if (value.is_none()) return {ValueKind::none};
  if (PyLong_Check(value.ptr()) || is_numpy("integer")) return {ValueKind::integer};
  if (PyFloat_Check(value.ptr()) || is_numpy("floating")) return {ValueKind::real};
  if (PyComplex_Check(value.ptr())) return {ValueKind::complex};
  if (is_numpy("bool_")) return {ValueKind::truth};
  if (is_numpy("generic") && !is_numpy("void")) return {ValueKind::other};
  if (nb::isinstance<Buffer>(value)) return {ValueKind::buffer};
  if (nb::isinstance<TextureWithOwners>(value)) return {ValueKind::texture};
  if (nb::isinstance<Strided>(value)) return {ValueKind::strided};
  if (nb::isinstance<Argument::Changing>(value)) return {ValueKind::parameter};
  if (PyTuple_Check(value.ptr()) || PyList_Check(value.ptr())) return {ValueKind::list};
  if (PyDict_Check(value.ptr())) return {ValueKind::dict};
  const ArrayReader reader = ArrayReader::of(type);
  return {reader ? ValueKind::array : ValueKind::other, reader};
}

}  // namespace

ValueKind ValueKind::of(nb::handle value) {
  if (PyLong_CheckExact(value.ptr())) return {integer};
  if (PyFloat_CheckExact(value.ptr())) return {real};
  const auto or_by_instance = [&](const ValueKind& kind) {
    const ArrayReader reader =
        kind.sort == other && !value.is_type() ? ArrayReader::of_instance(value) : ArrayReader();
    return reader ? ValueKind{array, reader} : kind;
  };
  constexpr std::size_t most_known = 64;
  static auto& known = *new std::vector<std::pair<nb::object, ValueKind>>;
  for (const auto& [type, kind] : known) {
    if (type.is(value.type())) return kind.sort == other ? or_by_instance(kind) : kind;
  }
  const ValueKind kind = classify(value);
  if (known.size() == most_known) known.clear();
  known.emplace_back(nb::borrow(value.type()), kind);
  return or_by_instance(kind);
}

nb::object simplify(nb::handle value) {
  nb::object simple = helper("_interop", "simplify")(value);
  if (ValueKind::of(simple).sort != ValueKind::other) return simple;
  throw UsageError(fmt::format("a kernel cannot take a value of type {}", name_of_type(value)));
}

std::pair<Array, nb::object> read_array(nb::handle value, Axes* axes) {
  ValueKind kind = ValueKind::of(value);
  if (kind.sort == ValueKind::other) return read_array(simplify(value), axes);
  if (!kind.reader) throw UsageError(fmt::format("expected an array, got {}", name_of_type(value)));
  kind.reader.axes = axes;
  return {kind.reader(value), nb::borrow(value)};
}

std::pair<Array, nb::object> read_contiguous(nb::handle value, Axes* axes) {
  auto read = read_array(value, axes);
  if (!read.first.is_contiguous()) throw UsageError("the array is a strided view, not contiguous");
  return read;
}

}  // namespace lanewise::python
