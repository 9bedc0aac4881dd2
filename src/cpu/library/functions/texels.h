#pragma once

// Reading a texture's memory. Where a launch has specialised on the format, every test of it folds
// away; elsewhere the tests are the same in all lanes that use one texture.

#include "../../../protocol/texture_operations.h"
#include "../../texture_abi.h"
#include "numbers.h"

namespace lanewise::texture {

using namespace math;
using cpu::abi::Addressing;
using cpu::abi::Geometry;
using cpu::abi::Number;
using cpu::abi::TextureFormat;

using Words [[gnu::vector_size(16)]] = UInt32;

struct Texel {
  UInt32 x = 0, y = 0, z = 0, w = 0;

  Words words() const { return Words{x, y, z, w}; }
};

Texel each(auto function, const auto&... texels) {
  return {function(texels.x...), function(texels.y...), function(texels.z...),
          function(texels.w...)};
}

// A copy of what a handle points to.
struct View : cpu::abi::Texture {
  View(UInt64 handle, int known_format)
      : Texture(*reinterpret_cast<const cpu::abi::Texture*>(handle)) {
    if (known_format != protocol::unknown_format) {
      format = __builtin_bit_cast(TextureFormat, known_format);
    }
  }

  unsigned log_texel_bytes() const { return format.log_channel_bytes + format.log_channels; }

  // The place is inside. Returns the texel's bytes from the lowest of `x` on.
  Texel load(Int32 x, Int32 y, Int32 slice) const {
    const Int32 in_slice = first + x;
    if (format.is_large) return load(slice * slice_texels + Int64{y} * row_texels + in_slice);
    return load(slice * static_cast<Int32>(slice_texels) + y * row_texels + in_slice);
  }

  // Each channel in its own word: integers extended, and halves as they are.
  Texel unpack(const Texel& bytes) const {
    if (format.log_channel_bytes == 2) return bytes;
    const int bits = 8 << format.log_channel_bytes;
    const auto field = [&](UInt32 word, int from) -> UInt32 {
      const UInt32 on_top = word << (32 - bits - from);
      if (format.number == Number::signed_integer) return static_cast<Int32>(on_top) >> (32 - bits);
      return on_top >> (32 - bits);
    };
    if (bits == 16) {
      return {field(bytes.x, 0), field(bytes.x, 16), field(bytes.y, 0), field(bytes.y, 16)};
    }
    return {field(bytes.x, 0), field(bytes.x, 8), field(bytes.x, 16), field(bytes.x, 24)};
  }

 private:
  Texel load(auto texel) const {
    const unsigned log_bytes = log_texel_bytes();
    if (log_bytes < 2) {
      return {words[texel >> (2 - log_bytes)] >> (static_cast<UInt32>(texel) << log_bytes) % 4 * 8};
    }
    const UInt32* at = words + (texel << (log_bytes - 2));
    if (log_bytes == 2) return {at[0]};
    if (log_bytes == 3) return {at[0], at[1]};
    return {at[0], at[1], at[2], at[3]};
  }
};

}  // namespace lanewise::texture
