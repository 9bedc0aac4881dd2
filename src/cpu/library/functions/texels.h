#pragma once

// Reading a texture's memory. Where a launch has specialised on the format, every test of it folds
// away; elsewhere the tests are the same in all lanes that use one texture.

#include "../../../protocol/texture_operations.h"
#include "../../texture_abi.h"
#include "numbers.h"

// An entry point is one function, so that inlining it drops the code for other formats unseen.
#define LANEWISE_FLAT [[gnu::always_inline]] inline
#define LANEWISE_FLAT_LAMBDA __attribute__((always_inline))

namespace lanewise::texture {

using namespace math;
using cpu::abi::Addressing;
using cpu::abi::Axis;
using cpu::abi::Geometry;
using cpu::abi::Number;
using cpu::abi::TextureFormat;

using Words [[gnu::vector_size(16)]] = UInt32;

// A texel's bytes, from the lowest of the first word on.
struct Stored {
  UInt32 words[4] = {};
};

// A copy of what a handle points to.
struct View : cpu::abi::Texture {
  LANEWISE_FLAT View(UInt64 handle, int known_format)
      : Texture(*reinterpret_cast<const cpu::abi::Texture*>(handle)) {
    if (known_format != protocol::unknown_format) {
      format = __builtin_bit_cast(TextureFormat, known_format);
    }
  }

  LANEWISE_FLAT unsigned log_texel_bytes() const {
    return format.log_channel_bytes + format.log_channels;
  }

  // The place is inside.
  LANEWISE_FLAT Stored load(Int32 column, Int32 row, Int32 slice) const {
    if (format.is_large) {
      return load(slice * slice_texels + Int64{row} * row_texels + first + column);
    }
    return load(slice * static_cast<Int32>(slice_texels) + row * row_texels + first + column);
  }

  // Extended to a word.
  LANEWISE_FLAT UInt32 channel_of(const Stored& texel, int channel) const {
    const int bits = 8 << format.log_channel_bytes;
    if (bits == 32) return texel.words[channel];
    const UInt32 word = bits == 16 ? texel.words[channel / 2] : texel.words[0];
    const UInt32 on_top = word << (32 - bits - channel * bits % 32);
    if (format.number == Number::signed_integer) return static_cast<Int32>(on_top) >> (32 - bits);
    return on_top >> (32 - bits);
  }

 private:
  LANEWISE_FLAT Stored load(auto texel) const {
    const unsigned log_bytes = log_texel_bytes();
    if (log_bytes < 2) {
      const UInt32 bytes_before = (static_cast<UInt32>(texel) << log_bytes) % 4;
      return {{words[texel >> (2 - log_bytes)] >> 8 * bytes_before}};
    }
    const UInt32* at = words + (texel << (log_bytes - 2));
    if (log_bytes == 2) return {{at[0]}};
    if (log_bytes == 3) return {{at[0], at[1]}};
    return {{at[0], at[1], at[2], at[3]}};
  }
};

}  // namespace lanewise::texture
