// The fields of PlanChoices by name, and the values that each may take.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <limits>

#include "lanewise/error.h"
#include "lanewise/plan.h"
#include "support/nearest.h"

namespace lanewise {
namespace {

using Value = PlanChoices::Value;

struct Switch {
  static std::string describe() { return "true or false"; }
  static Value to_value(bool field) { return field; }
  static bool assign(std::optional<bool>& field, const Value& value) {
    const auto* flag = std::get_if<bool>(&value);
    if (flag) field = *flag;
    return flag != nullptr;
  }
};

struct Numbers {
  std::int64_t least;
  std::int64_t most;
  bool are_powers_of_two = false;

  std::string describe() const {
    return fmt::format("{} from {} to {}", are_powers_of_two ? "a power of two" : "an integer",
                       least, most);
  }
  static Value to_value(int field) { return std::int64_t{field}; }
  bool assign(std::optional<int>& field, const Value& value) const {
    const auto* number = std::get_if<std::int64_t>(&value);
    if (!number || *number < least || *number > most) return false;
    if (are_powers_of_two && !std::has_single_bit(static_cast<std::uint64_t>(*number)))
      return false;
    field = static_cast<int>(*number);
    return true;
  }
};

// The names of an enumeration's values, in order.
struct Words {
  std::vector<std::string_view> words;

  std::string describe() const { return fmt::format("one of {}", fmt::join(words, ", ")); }
  Value to_value(auto field) const {
    const auto index = static_cast<std::size_t>(field);
    return index < words.size() ? Value(std::string(words[index]))
                                : static_cast<std::int64_t>(index);
  }
  template <class Enum>
  bool assign(std::optional<Enum>& field, const Value& value) const {
    const auto* word = std::get_if<std::string>(&value);
    const auto found = word ? std::ranges::find(words, *word) : words.end();
    if (found != words.end()) field = static_cast<Enum>(found - words.begin());
    return found != words.end();
  }
};

struct Identifier {
  static std::string describe() { return "a parameter's name"; }
  static Value to_value(const std::string& field) { return field; }
  static bool assign(std::optional<std::string>& field, const Value& value) {
    const auto* name = std::get_if<std::string>(&value);
    if (!name || name->empty() || name->find_first_of(",= ") != std::string::npos) return false;
    field = *name;
    return true;
  }
};

// Calls visit(name, allowed values, that field of each of `all`) for every field.
void for_each_field(auto visit, auto&... all) {
  constexpr bool powers_of_two = true;
  visit("engine", Words{{"auto", "vector", "fibers", "native"}}, all.engine...);
  visit("optimization", Words{{"O0", "O1", "O2", "O3", "Os"}}, all.optimization...);
  visit("vector_bits", Numbers{128, 512, powers_of_two}, all.code.vector_bits...);
  visit("lanes", Numbers{1, 128, powers_of_two}, all.code.lanes...);
  visit("unroll", Numbers{1, 16}, all.code.unroll...);
  visit("prefetch_distance", Numbers{0, 1 << 20}, all.code.prefetch_distance...);
  visit("speculation", Switch{}, all.code.speculation...);
  visit("wide_access", Switch{}, all.code.wide_access...);
  visit("streaming_stores", Switch{}, all.code.streaming_stores...);
  visit("private_atomics", Switch{}, all.code.private_atomics...);
  visit("loop_reordering", Switch{}, all.code.loop_reordering...);
  visit("coarsening", Numbers{1, 16, powers_of_two}, all.code.coarsening...);
  visit("threads", Numbers{1, 1024}, all.dispatch.threads...);
  visit("blocks_per_task", Numbers{1, std::numeric_limits<int>::max()},
        all.dispatch.blocks_per_task...);
  visit("block_order", Words{{"row_major", "tiled"}}, all.dispatch.block_order...);
  visit("cache", Words{{"none", "shared", "l1", "equal"}}, all.hints.cache...);
  visit("persist", Identifier{}, all.hints.persist...);
  visit("persist_bytes", Numbers{1, std::numeric_limits<int>::max()}, all.hints.persist_bytes...);
  visit("scheduling", Words{{"default", "persistent", "dynamic"}}, all.hints.scheduling...);
  visit("priority", Numbers{0, 100}, all.hints.priority...);
}

std::string to_text(const Value& value) {
  return std::visit([](const auto& each) { return fmt::format("{}", each); }, value);
}

Value from_text(std::string_view text) {
  if (text == "true" || text == "false") return text == "true";
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc() && end == text.data() + text.size()) return number;
  return std::string(text);
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

}  // namespace

std::vector<std::string> PlanChoices::names() {
  std::vector<std::string> names;
  for_each_field([&](const char* name, const auto&) { names.emplace_back(name); });
  return names;
}

void PlanChoices::set(std::string_view name, const Value& value) {
  bool is_known = false;
  const auto assign = [&](std::string_view each, const auto& allowed, auto& field) {
    is_known |= each == name;
    if (each != name || allowed.assign(field, value)) return;
    throw UsageError(fmt::format("the choice '{}' must be {}, not {}{}", name, allowed.describe(),
                                 std::holds_alternative<std::string>(value) ? "the text " : "",
                                 to_text(value)));
  };
  for_each_field(assign, *this);
  if (is_known) return;
  std::string hint = suggest_nearest(name, names());
  if (hint.empty()) hint = fmt::format("; the choices are {}", fmt::join(names(), ", "));
  throw UsageError(fmt::format("a plan has no choice '{}'{}", name, hint));
}

std::vector<std::pair<std::string, Value>> PlanChoices::entries() const {
  std::vector<std::pair<std::string, Value>> entries;
  const auto add = [&](const char* name, const auto& allowed, const auto& field) {
    if (field) entries.emplace_back(name, allowed.to_value(*field));
  };
  for_each_field(add, *this);
  return entries;
}

PlanChoices PlanChoices::parse(std::string_view text) {
  PlanChoices choices;
  while (!trimmed(text).empty()) {
    const std::string_view entry = text.substr(0, text.find(','));
    const std::size_t equals = entry.find('=');
    if (equals == std::string_view::npos) {
      throw UsageError(fmt::format("write each choice as NAME=VALUE, not '{}'", entry));
    }
    choices.set(trimmed(entry.substr(0, equals)), from_text(trimmed(entry.substr(equals + 1))));
    text.remove_prefix(std::min(entry.size() + 1, text.size()));
  }
  return choices;
}

std::string PlanChoices::to_string() const {
  std::string text;
  for (const auto& [name, value] : entries()) {
    text += fmt::format("{}{}={}", text.empty() ? "" : ",", name, to_text(value));
  }
  return text;
}

PlanChoices PlanChoices::over(const PlanChoices& defaults) const {
  PlanChoices merged = *this;
  const auto fill = [](const char*, const auto&, auto& field, const auto& fallback) {
    if (!field) field = fallback;
  };
  for_each_field(fill, merged, defaults);
  return merged;
}

}  // namespace lanewise
