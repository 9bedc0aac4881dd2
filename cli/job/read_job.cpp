#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "io/files.h"
#include "io/npy.h"
#include "io/png.h"
#include "job/job.h"
#include "support/nearest.h"

namespace lanewise::cli {
namespace {

namespace fs = std::filesystem;

Place place_of(const toml::source_region& region) {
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

DataType read_type(const Node& node) {
  std::vector<std::string> names;
  for (const DataType& type : data_types()) {
    if (type.name == node.string()) return type;
    names.emplace_back(type.name);
  }
  node.place().fail("unknown type '{}' (the types are {}){}", node.string(), fmt::join(names, ", "),
                    suggest_nearest(node.string(), names));
}

std::vector<std::int64_t> read_integers(const Node& node) {
  std::vector<std::int64_t> integers;
  for (const Node& item : node.one_or_many()) integers.push_back(item.integer());
  return integers;
}

Contents read_contents(const Node& node, const fs::path& folder) {
  const std::optional<Node> file = node.find("file");
  const std::optional<Node> type = node.find("type");
  const std::optional<Node> shape = node.find("shape");
  auto make_layout = [&](DataType element, const std::vector<std::int64_t>& extents) {
    return node.place().blame(node.name(), [&] { return Layout(element, extents); });
  };
  if (!file) {
    if (!type || !shape) node.place().fail("{} needs 'file', or 'type' and 'shape'", node.name());
    return {make_layout(read_type(*type), read_integers(*shape))};
  }
  const fs::path path = folder / file->string();
  const Layout stored = file->place().blame(node.name(), [&] { return read_npy_layout(path); });
  const Layout stated = make_layout(type ? read_type(*type) : stored.type(),
                                    shape ? read_integers(*shape) : stored.shape());
  if (stated != stored) {
    node.place().fail("{} is declared as {}, but '{}' holds {}", node.name(), stated.to_string(),
                      path.string(), stored.to_string());
  }
  return {stored, path};
}

double read_tolerance(const std::optional<Node>& node) {
  if (!node) return 0;
  const double tolerance = node->toml().value_or(-1.0);
  if (!std::isfinite(tolerance) || tolerance < 0) node->must_be("a finite number, 0 or more");
  return tolerance;
}

std::optional<Expectation> read_expectation(const Node& buffer, const Layout& layout,
                                            const fs::path& folder) {
  const double rtol = read_tolerance(buffer.find("rtol"));
  const double atol = read_tolerance(buffer.find("atol"));
  const std::optional<Node> file = buffer.find("expect");
  if (!file) return std::nullopt;
  const fs::path path = folder / file->string();
  const Layout wanted = file->place().blame(file->name(), [&] { return read_npy_layout(path); });
  if (wanted != layout) {
    file->place().fail("{} is {}, but its expected values in '{}' are {}", buffer.name(),
                       layout.to_string(), path.string(), wanted.to_string());
  }
  return Expectation{path, rtol, atol};
}

JobBuffer read_buffer(std::string_view name, const toml::node& value, const fs::path& folder) {
  const Node node(value, fmt::format("buffer '{}'", name));
  node.allow_keys({"file", "type", "shape", "output", "png", "expect", "rtol", "atol"});
  JobBuffer buffer{node.place(), read_contents(node, folder)};
  if (auto output = node.find("output")) buffer.output = output->boolean();
  if (auto png = node.find("png")) buffer.png = png->boolean();
  if (buffer.png && !(buffer.output && is_picture(buffer.contents.layout))) {
    node.place().fail(
        "'png' needs an output of uint8 with the shape [height, width] or [height, width, 3 or 4]");
  }
  buffer.expect = read_expectation(node, buffer.contents.layout, folder);
  const bool is_file_name = !name.empty() && name.find('/') == std::string_view::npos &&
                            name.find('\0') == std::string_view::npos;
  if (buffer.output && !is_file_name) {
    node.place().fail("an output's name is its file's name, so it cannot be '{}'", name);
  }
  return buffer;
}

JobSymbol read_symbol(std::string_view name, const toml::node& value, const fs::path& folder) {
  const Node node(value, fmt::format("symbol '{}'", name));
  node.allow_keys({"file", "type", "shape"});
  return {node.place(), read_contents(node, folder)};
}

Value read_value(const toml::node& node) {
  const Place place = place_of(node.source());
  if (const auto* boolean = node.as_boolean()) return {place, boolean->get()};
  if (const auto* integer = node.as_integer()) return {place, integer->get()};
  if (const auto* real = node.as_floating_point()) return {place, real->get()};
  if (const auto* string = node.as_string()) return {place, string->get()};
  if (const auto* array = node.as_array()) {
    Value::List list;
    for (const toml::node& item : *array) list.push_back(read_value(item));
    return {place, std::move(list)};
  }
  if (const auto* table = node.as_table()) {
    Value::Table members;
    for (const auto& [key, item] : *table) {
      members.push_back({std::string(key.str()), read_value(item)});
    }
    return {place, std::move(members)};
  }
  place.fail("an argument cannot be a date or a time");
}

Dim3 read_dimensions(const Node& node) {
  std::vector<std::int64_t> extents = read_integers(node);
  if (extents.empty() || extents.size() > 3) node.must_be("one to three numbers");
  extents.resize(3, 1);
  return {extents[0], extents[1], extents[2]};
}

JobLaunch read_launch(const Node& node) {
  node.allow_keys({"kernel", "grid", "block", "shared_bytes", "cooperative", "args"});
  const Node kernel = node.at("kernel");
  JobLaunch launch{.place = node.place(),
                   .kernel_place = kernel.place(),
                   .kernel = kernel.string(),
                   .grid = read_dimensions(node.at("grid")),
                   .block = read_dimensions(node.at("block"))};
  if (auto shared_bytes = node.find("shared_bytes")) {
    launch.shared_bytes = shared_bytes->integer();
    if (launch.shared_bytes < 0) shared_bytes->must_be("0 or more");
  }
  if (auto cooperative = node.find("cooperative"); cooperative && cooperative->boolean()) {
    cooperative->place().fail("cooperative launches are not supported");
  }
  if (auto arguments = node.find("args")) {
    for (const Node& item : arguments->items()) launch.arguments.push_back(read_value(item.toml()));
  }
  return launch;
}

std::vector<JobLaunch> read_launches(const Node& node) {
  std::vector<JobLaunch> launches;
  for (const Node& item : node.items("written as [[launch]], with double brackets")) {
    launches.push_back(read_launch({item.toml(), fmt::format("launch {}", launches.size() + 1)}));
  }
  if (launches.empty()) node.must_be("at least one launch");
  return launches;
}

std::vector<fs::path> read_sources(const Node& node, const fs::path& folder) {
  std::vector<fs::path> sources;
  for (const Node& item : node.one_or_many()) {
    sources.emplace_back(item.string());
    item.place().blame("source", [&] { open_for_reading(folder / sources.back()); });
  }
  if (sources.empty()) node.must_be("at least one path");
  return sources;
}

toml::table parse_toml(const fs::path& path) {
  std::ifstream file = open_for_reading(path);
  const std::string text(std::istreambuf_iterator<char>(file), {});
  try {
    return toml::parse(text, path.string());
  } catch (const toml::parse_error& error) {
    place_of(error.source()).fail("not valid TOML: {}", error.description());
  }
}

}  // namespace

Job read_job(const fs::path& path) {
  const toml::table table = parse_toml(path);
  const Node root(table, "the job");
  root.allow_keys({"source", "options", "buffers", "symbols", "launch"});

  Job job{.folder = path.parent_path()};
  job.sources = read_sources(root.at("source"), job.folder);
  if (auto options = root.find("options")) {
    for (const Node& option : options->items()) job.options.push_back(option.string());
  }
  if (auto buffers = root.find("buffers")) {
    for (const auto& [name, value] : buffers->table()) {
      job.buffers.emplace(name.str(), read_buffer(name.str(), value, job.folder));
    }
  }
  if (auto symbols = root.find("symbols")) {
    for (const auto& [name, value] : symbols->table()) {
      job.symbols.emplace(name.str(), read_symbol(name.str(), value, job.folder));
    }
  }
  job.launches = read_launches(root.at("launch"));
  return job;
}

}  // namespace lanewise::cli
