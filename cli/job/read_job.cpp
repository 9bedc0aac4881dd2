#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "io/npy.h"
#include "io/png.h"
#include "job/job.h"
#include "job/read_plan.h"
#include "job/read_steps.h"
#include "job/read_textures.h"
#include "support/files.h"
#include "support/nearest.h"
#include "support/read_file.h"

namespace lanewise::cli {
namespace {

namespace fs = std::filesystem;

DataType read_type(const Node& node) {
  std::vector<std::string> names;
  for (const DataType& type : data_types()) {
    if (type.name == node.string()) return type;
    names.emplace_back(type.name);
  }
  node.place().fail("unknown type '{}' (the types are {}){}", node.string(), fmt::join(names, ", "),
                    suggest_nearest(node.string(), names));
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
    return {make_layout(read_type(*type), shape->integers())};
  }
  const fs::path path = folder / file->string();
  const Layout stored = file->place().blame(node.name(), [&] { return read_npy_layout(path); });
  const Layout stated = make_layout(type ? read_type(*type) : stored.type(),
                                    shape ? shape->integers() : stored.shape());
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

// The keys that buffers and symbols share, but for their contents.
void read_result_keys(std::string_view name, const Node& node, const fs::path& folder,
                      JobBuffer& buffer) {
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
}

void forbid_with(const Node& node, const char* key, const std::vector<const char*>& others) {
  for (const char* other : others) {
    if (node.find(other))
      node.place().fail("{} cannot have both '{}' and '{}'", node.name(), key, other);
  }
}

Layout vector_of(std::string_view type, std::size_t count) {
  return {*std::ranges::find(data_types(), type, &DataType::name),
          {static_cast<std::int64_t>(count)}};
}

JobBuffer read_buffer(std::string_view name, const toml::node& value, const fs::path& folder) {
  const Node node(value, fmt::format("buffer '{}'", name));
  node.allow_keys({"file", "type", "shape", "output", "png", "expect", "rtol", "atol", "pointers",
                   "array", "channels", "layered", "cubemap"});
  if (auto pointers = node.find("pointers")) {
    forbid_with(node, "pointers", {"file", "type", "shape", "output", "png", "expect", "array"});
    return {node.place(),
            {vector_of("uint64", pointers->items().size()), {}, read_value(pointers->toml())}};
  }
  JobBuffer buffer{node.place(), read_contents(node, folder)};
  read_result_keys(name, node, folder, buffer);
  buffer.texels = read_texel_keys(node);
  if (buffer.texels != TexelKeys()) buffer.texture_shape();  // checks it
  return buffer;
}

JobBuffer read_symbol(std::string_view name, const toml::node& value, const fs::path& folder) {
  const Node node(value, fmt::format("symbol '{}'", name));
  node.allow_keys({"file", "type", "shape", "output", "png", "expect", "rtol", "atol", "value"});
  const std::optional<Node> initial = node.find("value");
  if (initial) forbid_with(node, "value", {"file"});
  const bool has_layout = !initial || node.find("type") || node.find("shape") ||
                          node.find("output") || node.find("expect");
  JobBuffer symbol{node.place(),
                   has_layout ? read_contents(node, folder) : Contents{vector_of("uint8", 0)}};
  if (initial) symbol.contents.value = read_value(initial->toml());
  read_result_keys(name, node, folder, symbol);
  return symbol;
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

// The parser limits how deep brackets nest, but would overflow its stack on a key such as a.b.c...
void check_dotted_keys(std::string_view text, Place place) {
  constexpr int max_parts = 256;
  int parts = 1;
  char closer = 0;  // of the string or comment that we are in
  bool is_escaped = false;
  for (const char letter : text) {
    if (letter == '\n') {
      ++place.line;
      parts = 1;
      closer = 0;
    } else if (closer != 0) {
      if (letter == closer && !is_escaped) closer = 0;
    } else if (letter == '"' || letter == '\'' || letter == '#') {
      closer = letter == '#' ? '\n' : letter;
    } else if (letter == ',' || letter == '=') {
      parts = 1;
    } else if (letter == '.' && ++parts > max_parts) {
      place.fail("a key has more than {} parts", max_parts);
    }
    is_escaped = letter == '\\' && closer == '"' && !is_escaped;
  }
}

toml::table parse_toml(const fs::path& path) {
  std::ifstream file = open_for_reading(path);
  std::string text;
  // A pipe has no size to check first.
  for (std::array<char, 1 << 16> piece; file;) {
    text.append(piece.data(), file.read(piece.data(), piece.size()).gcount());
    check_source_size(path.native(), text.size());
  }
  check_dotted_keys(text, {std::make_shared<std::string>(path.string()), 1});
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
  root.allow_keys(
      {"source", "options", "buffers", "symbols", "textures", "surfaces", "plan", "launch"});

  Job job{.folder = path.parent_path(), .plan = read_plan(root)};
  if (auto source = root.find("source")) job.sources = read_sources(*source, job.folder);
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
  for (const auto& [name, symbol] : job.symbols) {
    if (symbol.is_result() && job.buffers.contains(name)) {
      symbol.place.fail("symbol '{}' is a result, so no buffer may have its name", name);
    }
  }
  job.views = read_views(root, job);
  job.steps = read_steps(root.at("launch"), job);
  return job;
}

}  // namespace lanewise::cli
