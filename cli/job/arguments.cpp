#include "job/arguments.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <complex>
#include <utility>

namespace lanewise::cli {
namespace {

const Value* find_member(const Value::Table& table, std::string_view name) {
  const auto member = std::ranges::find(table, name, &Value::Member::name);
  return member == table.end() ? nullptr : &member->value;
}

// TOML's integers stop at 2^63, so larger ones are written as strings.
std::optional<std::uint64_t> parse_unsigned(std::string_view text) {
  const bool is_hex = text.starts_with("0x");
  std::uint64_t value = 0;
  auto [end, error] =
      std::from_chars(text.begin() + (is_hex ? 2 : 0), text.end(), value, is_hex ? 16 : 10);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

// As Python writes one: "1.5-2j" or "2j".
std::optional<std::complex<double>> parse_complex(std::string_view text) {
  if (!text.ends_with('j')) return std::nullopt;
  const char* end = text.end() - 1;
  double first = 0;
  auto [next, error] = std::from_chars(text.begin(), end, first);
  if (error != std::errc()) return std::nullopt;
  if (next == end) return std::complex(0.0, first);
  if (*next != '+' && *next != '-') return std::nullopt;
  double second = 0;
  const auto last = std::from_chars(*next == '+' ? next + 1 : next, end, second);
  if (last.ec != std::errc() || last.ptr != end) return std::nullopt;
  return std::complex(first, second);
}

const DeviceBuffer& find_memory(const DeviceBuffers& buffers, const std::string& name,
                                const Place& place) {
  const DeviceBuffer& found = find_named(buffers, name, place);
  if (found.view) place.fail("'{}' is a texture or a surface, not a buffer", name);
  return found;
}

// A buffer's name, or { buffer = NAME, offset = N }.
std::optional<DeviceBuffer> find_buffer(const Value& value, const DeviceBuffers& buffers) {
  if (const auto* name = std::get_if<std::string>(&value.data)) {
    return find_memory(buffers, *name, value.place);
  }
  const auto* table = std::get_if<Value::Table>(&value.data);
  if (!table) return std::nullopt;
  const Value* member = find_member(*table, "buffer");
  const Value* offset = find_member(*table, "offset");
  const auto* name = member ? std::get_if<std::string>(&member->data) : nullptr;
  if (!name || table->size() != (offset ? 2 : 1)) return std::nullopt;
  const DeviceBuffer& whole = find_memory(buffers, *name, value.place);
  if (!offset) return whole;
  const auto* first = std::get_if<std::int64_t>(&offset->data);
  if (!first || *first < 0 || std::cmp_greater(*first, whole.count())) {
    value.place.fail("an offset into buffer '{}' must be an integer from 0 to {}", *name,
                     whole.count());
  }
  const auto slice = [&] { return whole.bytes.slice(*first * whole.type.size); };
  return DeviceBuffer{value.place.blame("", slice), whole.type, whole.array};
}

struct Converter {
  const Value& value;
  const DeviceBuffers& buffers;

  Argument operator()(bool number) const { return number; }
  Argument operator()(std::int64_t number) const { return number; }
  Argument operator()(double number) const { return Argument::number(number); }

  Argument operator()(const std::string& text) const {
    if (!buffers.contains(text)) {
      if (text == "nullptr") return nullptr;
      if (auto number = parse_unsigned(text)) return *number;
      if (auto number = parse_complex(text)) return *number;
    } else if (const auto& view = buffers.at(text).view) {
      return view->over(buffers.at(view->buffer_name()));
    }
    return find_buffer(value, buffers)->bytes;
  }

  Argument operator()(const Value::List& list) const {
    Argument::Elements elements;
    for (const Value& item : list) elements.push_back(to_argument(item, buffers));
    return Argument::elements(std::move(elements));
  }

  Argument operator()(const Value::Table& table) const {
    if (auto buffer = find_buffer(value, buffers)) return buffer->bytes;
    Argument::Fields fields;
    for (const auto& [name, member] : table)
      fields.emplace_back(name, to_argument(member, buffers));
    return Argument::fields(std::move(fields));
  }
};

// It holds every 64-bit integer and every double exactly.
long double to_number(const Value& value) {
  if (const auto* number = std::get_if<bool>(&value.data)) return *number;
  if (const auto* number = std::get_if<std::int64_t>(&value.data)) return *number;
  if (const auto* number = std::get_if<double>(&value.data)) return *number;
  if (const auto* text = std::get_if<std::string>(&value.data)) {
    if (const auto number = parse_unsigned(*text)) return *number;
  }
  value.place.fail("expected a number");
}

std::array<long double, 2> to_parts(const Value& value) {
  if (const auto* list = std::get_if<Value::List>(&value.data); list && list->size() == 2) {
    return {to_number(list->front()), to_number(list->back())};
  }
  if (const auto* text = std::get_if<std::string>(&value.data)) {
    if (const auto number = parse_complex(*text)) return {number->real(), number->imag()};
  }
  return {to_number(value), 0};
}

std::vector<std::byte> low_bytes(const auto& number, std::size_t count) {
  const auto bytes = std::as_bytes(std::span(&number, 1)).first(count);
  return {bytes.begin(), bytes.end()};
}

template <class Float>
std::optional<std::vector<std::byte>> round_to(long double number) {
  const auto rounded = static_cast<Float>(number);
  if (std::isinf(static_cast<double>(rounded)) && !std::isinf(number)) return std::nullopt;
  return low_bytes(rounded, sizeof rounded);
}

std::optional<std::vector<std::byte>> encode(long double number, const DataType& type) {
  if (type.kind == 'f' || type.kind == 'c') {
    if (type.size == 2) return round_to<_Float16>(number);
    return type.part_size() == 4 ? round_to<float>(number) : round_to<double>(number);
  }
  const bool is_signed = type.kind == 'i';
  const int bits = type.kind == 'b' ? 1 : static_cast<int>(8 * type.size) - (is_signed ? 1 : 0);
  const long double limit = std::ldexp(1.0L, bits);
  if (number != std::trunc(number) || number >= limit || number < (is_signed ? -limit : 0)) {
    return std::nullopt;
  }
  return low_bytes(static_cast<__int128>(number), type.size);
}

}  // namespace

Argument to_argument(const Value& value, const DeviceBuffers& buffers) {
  return std::visit(Converter{value, buffers}, value.data);
}

DeviceBuffer to_buffer(const Value& value, const DeviceBuffers& buffers,
                       std::optional<std::int64_t> count) {
  const std::optional<DeviceBuffer> buffer = find_buffer(value, buffers);
  if (!buffer) value.place.fail("expected a buffer's name, or {{ buffer = NAME, offset = N }}");
  if (!count) return *buffer;
  if (std::cmp_greater(*count, buffer->count())) {
    value.place.fail("'count' is {}, but the buffer has only {} elements from there on", *count,
                     buffer->count());
  }
  const auto slice = [&] { return buffer->bytes.slice(0, *count * buffer->type.size); };
  return {value.place.blame("", slice), buffer->type};
}

std::vector<std::byte> to_element(const Value& value, const DataType& type) {
  std::vector<std::byte> element;
  const auto append = [&](long double number) {
    const auto bytes = encode(number, type);
    if (!bytes) value.place.fail("{:.20g} does not fit in {}", number, type.name);
    element.insert(element.end(), bytes->begin(), bytes->end());
  };
  if (type.kind == 'c') {
    std::ranges::for_each(to_parts(value), append);
  } else {
    append(to_number(value));
  }
  return element;
}

}  // namespace lanewise::cli
