#pragma once

// From coordinates to texels and their weights, in the fixed point of NVIDIA's texture units.

#include "texels.h"

namespace lanewise::texture {

[[gnu::const]] Int32 whole_texels(float coordinate, Int32 more_512ths) asm(LANEWISE_WHOLE_TEXELS);
[[gnu::const]] Int32 texel_512ths(float coordinate) asm(LANEWISE_TEXEL_512THS);
[[gnu::const]] bool is_integral(float coordinate) asm(LANEWISE_IS_INTEGRAL);

constexpr int weight_bits = 8;
constexpr Int32 whole_weight = 1 << weight_bits;

struct Axis {
  Int32 size;
  int fraction_bits;
};

struct Index {
  Int32 inside = 0;
  bool is_border = false;
};

// The two texels that a coordinate lies between, and the second one's weight. If that is 0 the two
// are the same, so that an infinity or a NaN next door has no effect.
struct Span {
  Index ends[2];
  Int32 weight = 0;
};

LANEWISE_FLAT float floor(float x) { return __builtin_elementwise_floor(x); }

// A normalised coordinate in 512ths of a texel, rounded down. A wrapped coordinate ends up within
// the texture, and a mirrored one within twice its size.
LANEWISE_FLAT Int32 scale(float coordinate, Axis axis, Addressing mode) {
  const bool repeats = mode == Addressing::wrap || mode == Addressing::mirror;
  if (repeats) coordinate = fma(trunc(0.5F * coordinate), -2.0F, coordinate);
  coordinate = select(abs(coordinate) >= __FLT_MIN__, coordinate, 0.0F);
  if (!repeats) coordinate = clamp(coordinate, -1.0F, 2.0F);
  auto fixed =
      static_cast<Int32>(floor(coordinate * from_bits(UInt32(127 + axis.fraction_bits) << 23)));
  if (repeats) fixed &= ((mode == Addressing::wrap ? 1 : 2) << axis.fraction_bits) - 1;
  // The product has over 32 bits, so its low part is formed apart.
  const int dropped = axis.fraction_bits - weight_bits - 1;
  const UInt32 low = fixed & ((1 << dropped) - 1);
  return (fixed >> dropped) * axis.size + static_cast<Int32>(low * axis.size >> dropped);
}

LANEWISE_FLAT Index resolve(Int32 index, Int32 size, Addressing mode) {
  if (mode == Addressing::wrap)
    return {select(index < 0, size - 1, select(index < size, index, 0))};
  if (mode == Addressing::mirror) index = at_most(index, 2 * size - 1 - index);
  const Int32 inside = clamp(index, 0, size - 1);
  return {inside, all(mode == Addressing::border, static_cast<UInt32>(index) >= UInt32(size))};
}

struct Coordinate {
  float value;
  Axis axis;
  Addressing mode;
  bool is_normalized;

  LANEWISE_FLAT Index texel(Int32 more_512ths = 0) const {
    const Int32 index = is_normalized ? (scale(value, axis, mode) + more_512ths) >> 9
                                      : whole_texels(value, more_512ths);
    return resolve(index, axis.size, mode);
  }

  // Counted from the texels' centres, and rounded to a weight. A gather takes the second texel even
  // if that is 0.
  LANEWISE_FLAT Span span(bool gathers = false) const {
    constexpr Int32 from_centre = 1 - 256;
    const Int32 fine = is_normalized ? scale(value, axis, mode) : texel_512ths(value);
    return {{texel(from_centre), texel(from_centre + (gathers ? 512 : 510))},
            (fine + from_centre) >> 1 & (whole_weight - 1)};
  }

  // Clamping moves the point itself to the last texel's centre. Only in a volume does that change
  // how the other axes' weights are rounded.
  LANEWISE_FLAT Span span_in_volume() const {
    Span found = span();
    if (mode != Addressing::clamp) return found;
    found.weight = select(found.ends[0].inside == found.ends[1].inside, 0, found.weight);
    return found;
  }
};

// The weights of a 2 by 2 square, x first, which add up to `total`. Each is rounded to 8 bits.
LANEWISE_FLAT void share_out(Int32 total, Int32 x, Int32 y, Int32* weights) {
  const Int32 right = (total * x + whole_weight / 2) >> weight_bits;
  const Int32 left = total - right;
  weights[3] = (right * y + whole_weight / 2) >> weight_bits;
  weights[2] = (left * y + whole_weight / 2 - 1) >> weight_bits;
  weights[1] = right - weights[3];
  weights[0] = left - weights[2];
}

struct FacePoint {
  Int32 face;
  float x, y;  // normalised
};

// A GPU's reciprocal is approximate, so its point is now and then one step of a weight away.
LANEWISE_FLAT FacePoint project(float x, float y, float z) {
  const bool faces_z = all(abs(z) >= abs(x), abs(z) >= abs(y));
  const bool faces_y = all(!faces_z, abs(y) >= abs(x));
  const float major = select(faces_z, z, select(faces_y, y, x));
  const float inverse = 1 / major;
  const float across =
      select(faces_z, x * inverse, select(faces_y, x * abs(inverse), -z * inverse));
  const float down = select(faces_y, z * inverse, -y * abs(inverse));
  // Rounded down to where the sum is exact.
  const auto from_corner = [](float offset) {
    return fma(floor(select(is_nan(offset), 0.0F, offset) * 0x1p22F), 0x1p-23F, 0.5F);
  };
  return {select(faces_z, 4, select(faces_y, 2, 0)) + (major < 0), from_corner(across),
          from_corner(down)};
}

}  // namespace lanewise::texture
