#include "cpu/run/textures.h"

#include <bit>
#include <cmath>

#include "abi/texture.h"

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
  if (shape.layers != 0) return abi::Geometry::layered_line;
  return description.is_array ? abi::Geometry::plane : abi::Geometry::buffer;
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
          .is_linear = sampler.filter == Filter::linear,
          .normalized_coordinates = sampler.normalized_coordinates || layout.shape.cubemap,
          .normalized_read = sampler.normalized_read,
          .is_large = description.pitch_bytes * layout.rows() * layout.slices() > INT32_MAX - 16,
          .reads_pairs = sampler.filter == Filter::linear && layout.texel_bytes() <= 4 &&
                         layout.shape.width >= 4};
}

// The rest is as an H100 does it.

int fraction_bits_for(const TextureShape& shape) {
  const std::int64_t side = std::max(shape.width, shape.height);
  if (side > (shape.layers != 0 ? 16384 : 65536)) return 23;
  return side > 8192 || shape.depth > 3072 ? 22 : 21;
}

unsigned to_fraction(float value, int bits, bool is_signed) {
  const double steps = std::ldexp(1.0, bits - is_signed + 4);
  const double kept = std::trunc(std::clamp(value, is_signed ? -1.0F : 0.0F, 1.0F) * steps) / steps;
  const double magnitude = std::ceil(std::abs(kept) * ((1 << (bits - is_signed)) - 1) - 0.5);
  return static_cast<int>(std::copysign(magnitude, kept));
}

// Towards zero.
unsigned to_half(float value) {
  const auto nearest = static_cast<_Float16>(value);
  return std::bit_cast<std::uint16_t>(nearest) -
         (std::abs(static_cast<float>(nearest)) > std::abs(value));
}

unsigned store_border(float value, const TextureDescription& description) {
  const auto [kind, size] = description.layout.element;
  if (description.sampler->normalized_read) {
    return to_fraction(std::isnan(value) ? 0 : value, 8 * static_cast<int>(size),
                       kind == Type::Kind::signed_integer);
  }
  return kind == Type::Kind::floating && size == 2 ? to_half(value)
                                                   : std::bit_cast<unsigned>(value);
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
                     .fraction_bits = fraction_bits_for(layout.shape),
                     .row_texels = row_texels,
                     .slice_texels = row_texels * static_cast<long long>(layout.rows())};
  for (int channel = 0; description.sampler && channel < layout.shape.channels; ++channel) {
    object->texture.border[channel] =
        store_border(description.sampler->border[channel], description);
  }
  object->handle = reinterpret_cast<std::uintptr_t>(&object->texture);
  object->format = std::bit_cast<std::uint32_t>(object->texture.format);
  return object;
}

}  // namespace lanewise::cpu
