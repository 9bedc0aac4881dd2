// Texture fetches.

#include "texels.h"

namespace lanewise::texture {
namespace {

using protocol::TextureLookup;
using protocol::TextureTarget;

float floor(float x) { return __builtin_elementwise_floor(x); }

struct Index {
  Int32 inside;
  bool is_border;
};

// The two texels that a coordinate lies between, and the second one's weight out of 256.
struct Span {
  Index low{}, high{};
  Int32 weight = 0;
};

Index resolve(Int32 index, Int32 size, Addressing mode) {
  if (mode == Addressing::wrap) {
    index = select(index < 0, size - 1, select(index >= size, 0, index));
  } else if (mode == Addressing::mirror) {
    index = select(index >= size, 2 * size - 1 - index, index);
  }
  const Int32 inside = clamp(index, 0, size - 1);
  return {inside, all(mode == Addressing::border, inside != index)};
}

Span locate(float x, Int32 size, Addressing mode, TextureFormat format, bool blends) {
  if (mode == Addressing::wrap) x -= floor(x);
  if (mode == Addressing::mirror) x -= 2 * floor(x / 2);
  if (format.normalized_coordinates) x *= size;
  x = clamp(select(is_nan(x), 0.0F, x), -1.0F, 2.0F * size);
  if (!blends) return {resolve(static_cast<Int32>(floor(x)), size, mode)};
  const Int32 fixed = static_cast<Int32>(floor(fma(x, 256.0F, 0.5F))) - 128;
  return {resolve(fixed >> 8, size, mode), resolve((fixed >> 8) + 1, size, mode), fixed & 255};
}

Texel read(const View& view, Index x, Index y, Index z) {
  const TextureFormat format = view.format;
  Texel texel = view.unpack(view.load(x.inside, y.inside, z.inside));
  if (format.normalized_read) {
    const int bits = (8 << format.log_channel_bytes) - (format.number == Number::signed_integer);
    const float most = (1 << bits) - 1;
    texel = each([&](Int32 c) { return to_bits(at_least(c / most, -1.0F)); }, texel);
  } else if (format.number == Number::floating && format.log_channel_bytes == 1) {
    texel = each(
        [](unsigned short c) {
          return to_bits(static_cast<float>(__builtin_bit_cast(_Float16, c)));
        },
        texel);
  }
  const bool is_border = any(x.is_border, y.is_border, z.is_border);
  const Texel border{view.border[0], view.border[1], view.border[2], view.border[3]};
  return each([&](UInt32 a, UInt32 b) { return select(is_border, a, b); }, border, texel);
}

Texel blend(const Texel& low, const Texel& high, Int32 weight) {
  const float share = weight / 256.0F;
  return each(
      [&](UInt32 a, UInt32 b) {
        return to_bits(fma(from_bits(b), share, from_bits(a) * (1 - share)));
      },
      low, high);
}

}  // namespace

extern "C" [[gnu::flatten]] Words __lanewise_fetch(UInt64 handle, int known_format,
                                                   TextureTarget target, TextureLookup lookup,
                                                   float x, float y, float z, int index, float,
                                                   float, float, float, float, float, float) {
  const View view(handle, known_format);
  const TextureFormat format = view.format;
  if (lookup == TextureLookup::by_index) {
    return read(view, resolve(index, view.width, Addressing::border), {}, {}).words();
  }
  if (lookup == TextureLookup::gathered || target == TextureTarget::cube ||
      target == TextureTarget::layered_cube) {
    __builtin_trap();
  }
  const bool blends = format.is_linear;
  const Span across = locate(x, view.width, format.address_x, format, blends);
  Span down{};
  Span deep{};
  if (axes_of(target) > 1) down = locate(y, view.height, format.address_y, format, blends);
  if (axes_of(target) > 2) deep = locate(z, view.slices, format.address_z, format, blends);
  if (is_layered(target)) deep.low = resolve(index, view.slices, Addressing::clamp);
  if (!blends) return read(view, across.low, down.low, deep.low).words();
  const auto row = [&](Index y, Index z) {
    return blend(read(view, across.low, y, z), read(view, across.high, y, z), across.weight);
  };
  const auto slice = [&](Index z) {
    const Texel low = row(down.low, z);
    return axes_of(target) > 1 ? blend(low, row(down.high, z), down.weight) : low;
  };
  const Texel low = slice(deep.low);
  return (axes_of(target) > 2 ? blend(low, slice(deep.high), deep.weight) : low).words();
}

}  // namespace lanewise::texture
