// Texture fetches. No texture has mipmaps, so levels and gradients make no difference.

#include "filters.h"

namespace lanewise::texture {
namespace {

using protocol::TextureLookup;
using protocol::TextureTarget;

struct Tap {
  Stored texel;
  bool is_border;
};

struct Sampler : View {
  using View::View;

  LANEWISE_FLAT Tap read(Index column, Index row, Index slice) const {
    return {load(column.inside, row.inside, slice.inside),
            any(column.is_border, row.is_border, slice.is_border)};
  }

  LANEWISE_FLAT void read_row(const Span& across, Index row, Index slice, Tap* taps) const {
    const auto& [left, right] = across.ends;
    if (is_format_known && format.reads_pairs && !reads_rows) {
      const Pair pair = load_pair(left.inside, right.inside, row.inside, slice.inside);
      taps[0] = {pair.left, any(left.is_border, row.is_border, slice.is_border)};
      taps[1] = {pair.right, any(right.is_border, row.is_border, slice.is_border)};
    } else {
      taps[0] = read(left, row, slice);
      taps[1] = read(right, row, slice);
    }
  }

  LANEWISE_FLAT UInt32 channel_of(const Tap& tap, int channel) const {
    return select(tap.is_border, border[channel], View::channel_of(tap.texel, channel));
  }

  // Channels that the texture lacks are 0.
  LANEWISE_FLAT Words each_channel(auto compute) const {
    Words result{compute(0)};
    if (format.log_channels > 0) result[1] = compute(1);
    if (format.log_channels > 1) result[2] = compute(2);
    if (format.log_channels > 1) result[3] = compute(3);
    return result;
  }

  LANEWISE_FLAT Words by_index(Int32 index) const {
    const Index at = resolve(index, width, Addressing::border);
    const Stored texel = load(at.inside, 0, 0);
    return each_channel([&](int channel) LANEWISE_FLAT_LAMBDA {
      return select(at.is_border, 0U, convert(View::channel_of(texel, channel), format));
    });
  }

  LANEWISE_FLAT Coordinate along_x(float u) const {
    return {u, {width, fraction_bits}, format.address_x, format.normalized_coordinates != 0};
  }
  LANEWISE_FLAT Coordinate along_y(float v) const {
    return {v, {height, fraction_bits}, format.address_y, format.normalized_coordinates != 0};
  }
  LANEWISE_FLAT Coordinate along_z(float w) const {
    return {w, {slices, fraction_bits}, format.address_z, format.normalized_coordinates != 0};
  }

  // `slice` is for fewer than three axes.
  LANEWISE_FLAT Words nearest(int axes, float u, float v, float w, Index slice) const {
    const Tap tap = read(along_x(u).texel(), axes > 1 ? along_y(v).texel() : Index{},
                         axes > 2 ? along_z(w).texel() : slice);
    return each_channel([&](int channel) LANEWISE_FLAT_LAMBDA {
      return convert(channel_of(tap, channel), format);
    });
  }

  template <int axes>
  LANEWISE_FLAT Words linear(float u, float v, float w, Index slice) const {
    constexpr int count = 1 << axes;
    const auto span = [](const Coordinate& at) LANEWISE_FLAT_LAMBDA {
      return axes == 3 ? at.span_in_volume() : at.span();
    };
    const Span across = span(along_x(u));
    const Span down = axes > 1 ? span(along_y(v)) : Span{};
    const Span deep = axes > 2 ? span(along_z(w)) : Span{{slice}};
    Int32 weights[8];
    share_out(whole_weight - deep.weight, across.weight, down.weight, weights);
    share_out(deep.weight, across.weight, down.weight, weights + 4);
    Tap taps[count];
#pragma unroll
    for (int i = 0; i < count; i += 2) {
      read_row(across, down.ends[i / 2 % 2], deep.ends[i / 4], taps + i);
    }
    return each_channel([&](int channel) LANEWISE_FLAT_LAMBDA {
      UInt32 channels[count];
#pragma unroll
      for (int i = 0; i < count; ++i) channels[i] = channel_of(taps[i], channel);
      return blend<count>(channels, weights, format);
    });
  }

  // One channel of the four texels that linear filtering would blend, anticlockwise from the lower
  // left. They are converted as the filter converts them.
  LANEWISE_FLAT Words gather(float u, float v, int channel) const {
    if (channel >> format.log_channels != 0) return {};
    const Span across = along_x(u).span(/*gathers=*/true);
    const Span down = along_y(v).span(/*gathers=*/true);
    const auto corner = [&](int column, int row) LANEWISE_FLAT_LAMBDA {
      const Tap tap = read(across.ends[column], down.ends[row], {});
      const UInt32 stored = channel == 0   ? channel_of(tap, 0)
                            : channel == 1 ? channel_of(tap, 1)
                            : channel == 2 ? channel_of(tap, 2)
                                           : channel_of(tap, 3);
      if (format.normalized_read) return to_bits(blend_integers<1>(&stored, &whole_weight, format));
      return format.number == Number::floating ? flush_denormal(convert(stored, format)) : stored;
    };
    return Words{corner(0, 1), corner(1, 1), corner(1, 0), corner(0, 0)};
  }
};

LANEWISE_FLAT Geometry geometry_for(TextureTarget target, TextureLookup lookup) {
  if (lookup == TextureLookup::by_index) return Geometry::buffer;
  if (target == TextureTarget::layered_line) return Geometry::layered_line;
  if (target == TextureTarget::volume) return Geometry::volume;
  return axes_of(target) == 3 ? Geometry::cubemap : Geometry::plane;
}

}  // namespace

extern "C" Words __lanewise_fetch(UInt64 handle, int known_format, TextureTarget target,
                                  TextureLookup lookup, float u, float v, float w, int index, float,
                                  float, float, float, float, float, float) {
  Sampler sampler(handle, known_format);
  sampler.reads_rows = sampler.is_format_known && !sampler.format.normalized_coordinates &&
                       (lookup == TextureLookup::by_index || is_integral(u));
  const Geometry geometry = geometry_for(target, lookup);
  if (geometry != sampler.format.geometry) return {};
  if (lookup == TextureLookup::by_index) return sampler.by_index(index);
  if (lookup == TextureLookup::gathered) return sampler.gather(u, v, index);

  const UInt32 faces = geometry == Geometry::cubemap ? 6 : 1;
  Index slice;
  if (is_layered(target)) slice.inside = faces * at_most<UInt32>(index, sampler.slices / faces - 1);
  int axes = axes_of(target);
  if (geometry == Geometry::cubemap) {
    const FacePoint point = project(u, v, w);
    slice.inside += point.face;
    u = point.x;
    v = point.y;
    axes = 2;
  }
  if (!sampler.format.is_linear) return sampler.nearest(axes, u, v, w, slice);
  if (axes == 1) return sampler.linear<1>(u, v, w, slice);
  return axes == 2 ? sampler.linear<2>(u, v, w, slice) : sampler.linear<3>(u, v, w, slice);
}

}  // namespace lanewise::texture
