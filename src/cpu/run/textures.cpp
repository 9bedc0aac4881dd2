#include "cpu/run/textures.h"

#include <bit>

#include "cpu/texture_abi.h"

namespace lanewise::cpu {
namespace {

using backend::TextureDescription;

struct CpuTexture final : backend::TextureObject {
  abi::Texture texture{};
};

abi::Number number_of(ElementType element) {
  if (element.kind == Type::Kind::floating) return abi::Number::floating;
  return element.kind == Type::Kind::signed_integer ? abi::Number::signed_integer
                                                    : abi::Number::unsigned_integer;
}

abi::Geometry geometry_of(const TextureDescription& description) {
  const TextureShape& shape = description.layout.shape;
  if (shape.cubemap) return abi::Geometry::cubemap;
  if (shape.depth != 0) return abi::Geometry::volume;
  if (shape.height != 0) return abi::Geometry::plane;
  return description.is_array ? abi::Geometry::array_1d : abi::Geometry::buffer_1d;
}

abi::TextureFormat format_of(const TextureDescription& description) {
  const backend::TexelLayout& layout = description.layout;
  const Sampler sampler = description.sampler.value_or(Sampler{});
  const auto log2 = [](std::size_t power) -> unsigned { return std::countr_zero(power); };
  const auto address = [&](int axis) { return abi::Addressing(sampler.address[axis]); };
  return {.number = number_of(layout.element),
          .log_channel_bytes = log2(layout.element.size),
          .log_channels = log2(layout.shape.channels),
          .geometry = geometry_of(description),
          .address_x = address(0),
          .address_y = address(1),
          .address_z = address(2),
          .is_layered = layout.shape.layers != 0,
          .is_linear = sampler.filter == Filter::linear,
          .normalized_coordinates = sampler.normalized_coordinates,
          .normalized_read = sampler.normalized_read,
          .is_large = description.pitch_bytes * layout.rows() * layout.slices() > INT32_MAX - 16,
          .is_surface = !description.sampler};
}

}  // namespace

std::unique_ptr<backend::TextureObject> create_texture(void* address,
                                                       const TextureDescription& description) {
  const backend::TexelLayout& layout = description.layout;
  const auto start = reinterpret_cast<std::uintptr_t>(address);
  const auto row_texels = static_cast<int>(description.pitch_bytes / layout.texel_bytes());
  auto object = std::make_unique<CpuTexture>();
  object->texture = {.words = reinterpret_cast<unsigned*>(start - start % sizeof(unsigned)),
                     .first = static_cast<int>(start % sizeof(unsigned) / layout.texel_bytes()),
                     .format = format_of(description),
                     .width = static_cast<int>(layout.shape.width),
                     .height = static_cast<int>(layout.rows()),
                     .slices = static_cast<int>(layout.slices()),
                     .row_texels = row_texels,
                     .slice_texels = row_texels * static_cast<long long>(layout.rows())};
  object->handle = reinterpret_cast<std::uintptr_t>(&object->texture);
  object->format = std::bit_cast<std::uint32_t>(object->texture.format);
  return object;
}

}  // namespace lanewise::cpu
