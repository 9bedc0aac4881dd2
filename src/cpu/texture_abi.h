#pragma once

// What the handle of a texture or a surface points to on the CPU. The library of kernels' functions
// reads it too, and has no standard headers.

namespace lanewise::cpu::abi {

enum class Number : unsigned { unsigned_integer, signed_integer, floating };
enum class Addressing : unsigned { wrap, clamp, mirror, border };  // as AddressMode
enum class Geometry : unsigned { buffer_1d, array_1d, plane, volume, cubemap };

// All that decides which instructions a fetch needs. Launches specialise on it.
struct TextureFormat {
  Number number : 2;
  unsigned log_channel_bytes : 2;
  unsigned log_channels : 2;
  Geometry geometry : 3;
  Addressing address_x : 2;
  Addressing address_y : 2;
  Addressing address_z : 2;
  unsigned is_layered : 1;
  unsigned is_linear : 1;
  unsigned normalized_coordinates : 1;
  unsigned normalized_read : 1;
  unsigned is_large : 1;  // offsets need 64 bits
  unsigned is_surface : 1;
  unsigned unused : 11;
};

struct Texture {
  // Vectors gather whole words, so `words` is the address rounded down, and `first` the number of
  // texels between the two.
  unsigned* words;
  int first;
  TextureFormat format;
  int width, height, slices;  // at least 1
  int row_texels;
  long long slice_texels;
  unsigned border[4];  // as a fetch returns it
};

}  // namespace lanewise::cpu::abi
