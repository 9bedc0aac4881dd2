#include "job/read_textures.h"

namespace lanewise::cli {
namespace {

// `names` are in the enumeration's order.
template <class Enum>
Enum read_choice(const Node& node, const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, node.string());
  if (found == names.end()) node.must_be(fmt::format("one of {}", fmt::join(names, ", ")));
  return static_cast<Enum>(found - names.begin());
}

bool read_flag(const Node& node, std::string_view key) {
  const std::optional<Node> flag = node.find(key);
  return flag && flag->boolean();
}

void read_address_modes(const Node& node, Sampler& sampler) {
  const std::vector<Node> modes = node.one_or_many();
  if (modes.size() > sampler.address.size()) node.must_be("one mode, or one for each axis");
  for (std::size_t axis = 0; axis < modes.size(); ++axis) {
    sampler.address[axis] =
        read_choice<AddressMode>(modes[axis], {"wrap", "clamp", "mirror", "border"});
  }
  if (!node.toml().is_array()) sampler.address.fill(sampler.address[0]);
}

void read_border(const Node& node, Sampler& sampler) {
  const std::vector<Node> channels = node.items("a list of numbers");
  if (channels.size() > sampler.border.size()) node.must_be("a list of at most four numbers");
  for (std::size_t i = 0; i < channels.size(); ++i) {
    if (!channels[i].toml().is_number()) channels[i].must_be("a number");
    sampler.border[i] = channels[i].toml().value_or(0.0);
  }
}

Sampler read_sampler(const Node& node) {
  Sampler sampler{.normalized_coordinates = read_flag(node, "normalized_coordinates"),
                  .normalized_read = read_flag(node, "normalized_read")};
  if (auto filter = node.find("filter")) {
    sampler.filter = read_choice<Filter>(*filter, {"point", "linear"});
  }
  if (auto address = node.find("address")) read_address_modes(*address, sampler);
  if (auto border = node.find("border")) read_border(*border, sampler);
  return sampler;
}

JobView read_view(const Node& node, bool is_surface, const Job& job) {
  node.allow_keys(is_surface ? std::vector<std::string>{"buffer"}
                             : std::vector<std::string>{"buffer", "filter", "address", "border",
                                                        "normalized_coordinates", "normalized_read",
                                                        "width"});
  JobView view{node.place(), node.at("buffer").string()};
  const JobBuffer& buffer = find_named(job.buffers, view.buffer, node.place());
  const TextureShape shape = buffer.texture_shape();
  if (!buffer.texels.is_array &&
      (is_surface || shape.depth != 0 || shape.layers != 0 || shape.cubemap)) {
    node.place().fail("{} needs an array: give buffer '{}' the key array = true", node.name(),
                      view.buffer);
  }
  if (!is_surface) view.sampler = read_sampler(node);
  if (auto width = node.find("width")) {
    if (buffer.texels.is_array) width->must_be("left out, since its buffer is an array");
    view.width = width->integer();
    if (*view.width < 1 || *view.width > shape.width) {
      width->must_be(fmt::format("from 1 to the buffer's {}", shape.width));
    }
  }
  return view;
}

}  // namespace

TexelKeys read_texel_keys(const Node& buffer) {
  TexelKeys keys{.is_array = read_flag(buffer, "array"),
                 .is_layered = read_flag(buffer, "layered"),
                 .is_cubemap = read_flag(buffer, "cubemap")};
  if (auto channels = buffer.find("channels")) {
    const std::int64_t count = channels->integer();
    if (count != 1 && count != 2 && count != 4) channels->must_be("1, 2 or 4");
    keys.channels = static_cast<int>(count);
  }
  return keys;
}

TextureShape JobBuffer::texture_shape() const {
  const Layout& layout = contents.layout;
  const auto require = [&](bool holds, std::string_view what) {
    if (!holds) place.fail("as texels, {} must have {}", layout.to_string(), what);
  };
  require(layout.count() > 0, "at least one");
  std::span axes(layout.shape());
  TextureShape shape{.cubemap = texels.is_cubemap, .channels = texels.channels};
  const auto take_first = [&] {
    require(axes.size() > 1, "an axis for its layers or faces, and others for each of them");
    return std::exchange(axes, axes.subspan(1)).front();
  };
  if (texels.channels > 1) {
    require(!axes.empty() && axes.back() == texels.channels, "its channels as its last axis");
    axes = axes.first(axes.size() - 1);
  }
  if (texels.is_layered) shape.layers = take_first();
  if (texels.is_cubemap) require(take_first() == 6, "six faces");
  require(!axes.empty() && axes.size() <= 3,
          "one to three axes besides channels, faces and layers");
  shape.width = axes.back();
  if (axes.size() > 1) shape.height = axes[axes.size() - 2];
  if (axes.size() > 2) shape.depth = axes.front();
  return shape;
}

std::map<std::string, JobView> read_views(const Node& root, const Job& job) {
  std::map<std::string, JobView> views;
  for (const std::string kind : {"texture", "surface"}) {
    const std::optional<Node> table = root.find(kind + "s");
    if (!table) continue;
    for (const auto& [key, value] : table->table()) {
      const std::string name(key.str());
      const Node node(value, fmt::format("{} '{}'", kind, name));
      if (job.buffers.contains(name) || job.symbols.contains(name) || views.contains(name)) {
        node.place().fail("the name of {} is already taken", node.name());
      }
      views.emplace(name, read_view(node, kind == "surface", job));
    }
  }
  return views;
}

}  // namespace lanewise::cli
