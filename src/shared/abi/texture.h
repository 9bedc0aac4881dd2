#pragma once

// What the handle of a texture or a surface points to on the CPU. The library of kernels' functions
// reads it too, and has no standard headers.

namespace lanewise::cpu::abi {

enum class Number : unsigned { unsigned_integer, signed_integer, floating };
enum class Addressing : unsigned { wrap, clamp, mirror, border };  // as AddressMode
// The kinds that a GPU tells apart. A 1D array is a plane, and so are the layers of a 2D one.
enum class Geometry : unsigned { buffer, layered_line, plane, volume, cubemap };

// All that decides which instructions a fetch needs. Launches specialise on it.
struct TextureFormat {
  Number number : 2;
  unsigned log_channel_bytes : 2;
  unsigned log_channels : 2;
  Geometry geometry : 3;
  Addressing address_x : 2;
  Addressing address_y : 2;
  Addressing address_z : 2;
  unsigned is_linear : 1;
  unsigned normalized_coordinates : 1;
  unsigned normalized_read : 1;
  unsigned is_large : 1;     // offsets need 64 bits
  unsigned reads_pairs : 1;  // a filter's two neighbours in a row can be read at once
  unsigned unused : 12;
};

struct Texture {
  // Vectors gather whole words, so `words` is the address rounded down, and `first` the number of
  // texels between the two.
  unsigned* words;
  int first;
  TextureFormat format;
  int width, height, slices;  // at least 1
  int fraction_bits;          // that a normalised coordinate keeps
  int row_texels;
  long long slice_texels;
  unsigned border[4];  // each channel as it would be stored, extended to a word
};

// The library's names for what others define. They are macros because they label declarations.

// int(float coordinate, int more_512ths) and int(float coordinate): that many texels, or 512ths of
// one, rounded down. NaN and denormals count as 0, and far outside any texture only the side
// matters. See lower_coordinates.h.
#define LANEWISE_WHOLE_TEXELS "lanewise_whole_texels"
#define LANEWISE_TEXEL_512THS "lanewise_texel_512ths"
// bool(float coordinate): whether those two compute it in integers.
#define LANEWISE_IS_INTEGRAL "lanewise_is_integral"
// void(int is_misaligned), and does not return.
#define LANEWISE_FAIL_SURFACE "lanewise_fail_surface"

}  // namespace lanewise::cpu::abi
