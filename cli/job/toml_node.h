#pragma once

#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "job/place.h"
#include "support/nearest.h"

namespace lanewise::cli {

inline Place place_of(const toml::source_region& region) {
  return {region.path, std::max<std::size_t>(region.begin.line, 1)};
}

// A TOML value together with what messages call it.
class Node {
 public:
  Node(const toml::node& node, std::string name) : node_(&node), name_(std::move(name)) {}

  const toml::node& toml() const { return *node_; }
  const std::string& name() const { return name_; }
  Place place() const { return place_of(node_->source()); }

  [[noreturn]] void must_be(std::string_view what) const {
    place().fail("{} must be {}", name_, what);
  }

  template <class T>
  const auto& as(std::string_view what) const {
    const auto* typed = node_->as<T>();
    if (!typed) must_be(what);
    return *typed;
  }

  bool boolean() const { return *as<bool>("true or false"); }
  std::int64_t integer() const { return *as<std::int64_t>("an integer"); }
  const toml::table& table() const { return as<toml::table>("a table"); }

  const std::string& string() const {
    const std::string& text = *as<std::string>("a string");
    if (text.find('\0') != std::string::npos) must_be("a string with no null character");
    return text;
  }

  std::vector<Node> items(std::string_view what = "a list") const {
    std::vector<Node> items;
    for (const toml::node& item : as<toml::array>(what)) {
      items.emplace_back(item, "each item of " + name_);
    }
    return items;
  }

  // The items of a list, or else this value alone.
  std::vector<Node> one_or_many() const { return node_->is_array() ? items() : std::vector{*this}; }

  std::vector<std::int64_t> integers() const {
    std::vector<std::int64_t> integers;
    for (const Node& item : one_or_many()) integers.push_back(item.integer());
    return integers;
  }

  std::optional<Node> find(std::string_view key) const {
    const toml::node* child = table().get(key);
    if (!child) return std::nullopt;
    return Node(*child, fmt::format("'{}' of {}", key, name_));
  }

  Node at(std::string_view key) const {
    std::optional<Node> child = find(key);
    if (!child) place().fail("{} needs the key '{}'", name_, key);
    return *child;
  }

  void allow_keys(const std::vector<std::string>& known) const {
    for (const auto& [key, value] : table()) {
      if (std::ranges::count(known, key.str()) > 0) continue;
      std::string hint = suggest_nearest(key.str(), known);
      if (hint.empty()) hint = fmt::format("; the keys are {}", fmt::join(known, ", "));
      place_of(key.source()).fail("unknown key '{}' in {}{}", key.str(), name_, hint);
    }
  }

 private:
  const toml::node* node_;
  std::string name_;
};

}  // namespace lanewise::cli
