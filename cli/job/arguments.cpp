#include "job/arguments.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "support/nearest.h"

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

struct Converter {
  const Job& job;
  const DeviceBuffers& buffers;
  const Place& place;

  Argument operator()(bool value) const { return value; }
  Argument operator()(std::int64_t value) const { return value; }
  Argument operator()(double value) const { return Argument::number(value); }

  Argument operator()(const std::string& text) const {
    if (!buffers.contains(text)) {
      if (text == "nullptr") return nullptr;
      if (auto number = parse_unsigned(text)) return *number;
    }
    return buffer(text);
  }

  Argument operator()(const Value::List& list) const {
    Argument::Elements elements;
    for (const Value& item : list) elements.push_back(to_argument(item, job, buffers));
    return Argument::elements(std::move(elements));
  }

  Argument operator()(const Value::Table& table) const {
    const Value* name = find_member(table, "buffer");
    const Value* offset = find_member(table, "offset");
    if (name && std::holds_alternative<std::string>(name->data) &&
        table.size() == (offset ? 2 : 1)) {
      const auto& text = std::get<std::string>(name->data);
      return offset ? slice(text, *offset) : buffer(text);
    }
    Argument::Fields fields;

    for (const auto& [field, value] : table) {
      fields.emplace_back(field, to_argument(value, job, buffers));
    }
    return Argument::fields(std::move(fields));
  }

  AnyBuffer buffer(const std::string& name) const {
    if (auto found = buffers.find(name); found != buffers.end()) return found->second;
    std::vector<std::string> names;
    for (const auto& [known, unused] : buffers) names.push_back(known);
    place.fail("no buffer named '{}'{}", name, suggest_nearest(name, names));
  }

  AnyBuffer slice(const std::string& name, const Value& offset) const {
    const AnyBuffer whole = buffer(name);
    const Layout& layout = job.buffers.at(name).contents.layout;
    const auto* first = std::get_if<std::int64_t>(&offset.data);
    if (!first || *first < 0 || std::cmp_greater(*first, layout.count())) {
      place.fail("an offset into buffer '{}' must be an integer from 0 to {}", name,
                 layout.count());
    }
    return whole.slice(*first * layout.type().size);
  }
};

}  // namespace

Argument to_argument(const Value& value, const Job& job, const DeviceBuffers& buffers) {
  return std::visit(Converter{job, buffers, value.place}, value.data);
}

}  // namespace lanewise::cli
