#pragma once

// Reading a texture's memory. Where a launch has specialised on the format, every test of it folds
// away; elsewhere the tests are the same in all lanes that use one texture.

#include "abi/texture.h"
#include "abi/texture_operations.h"
#include "numbers.h"

// An entry point is one function, so that inlining it drops the code for other formats unseen.
#define LANEWISE_FLAT [[gnu::always_inline]] inline
#define LANEWISE_FLAT_LAMBDA __attribute__((always_inline))

namespace lanewise::texture {

using namespace math;
using cpu::abi::Addressing;
using cpu::abi::Geometry;
using cpu::abi::Number;
using cpu::abi::TextureFormat;

using Words [[gnu::vector_size(16)]] = UInt32;

// A texel's bytes, from the lowest of the first word on.
struct Stored {
  UInt32 words[4] = {};
};

struct Pair {
  Stored left, right;
};

// A copy of what a handle points to. The places that it is asked for are inside.
struct View : cpu::abi::Texture {
  LANEWISE_FLAT View(UInt64 handle, int known_format)
      : Texture(*reinterpret_cast<const cpu::abi::Texture*>(handle)),
        is_format_known(known_format != protocol::unknown_format) {
    if (is_format_known) format = __builtin_bit_cast(TextureFormat, known_format);
  }

  bool is_format_known;
  // Whether neighbouring threads probably read neighbouring texels, so that no gather is needed.
  bool reads_rows = false;

  LANEWISE_FLAT unsigned log_texel_bytes() const {
    return format.log_channel_bytes + format.log_channels;
  }

  LANEWISE_FLAT Stored load(Int32 column, Int32 row, Int32 slice) const {
    if (format.is_large) return load(texel_at<Int64>(column, row, slice));
    return load(texel_at<Int32>(column, row, slice));
  }

  // Two texels of up to 4 bytes in one row. A gather's cost goes by its lanes and not their size,
  // so this halves it. Only a pair that wraps around is not side by side.
  LANEWISE_FLAT Pair load_pair(Int32 left, Int32 right, Int32 row, Int32 slice) const {
    const unsigned log_bytes = log_texel_bytes();
    const Int32 lower = format.address_x == Addressing::mirror ? at_most(left, right) : left;
    const Int32 start = at_most(lower, width - (log_bytes == 0 ? 4 : 2));
    const Int64 offset = format.is_large ? texel_at<Int64>(start, row, slice) << log_bytes
                                         : texel_at<Int32>(start, row, slice) << log_bytes;
    const UInt64 window = log_bytes == 2 ? read_at<UInt64>(offset) : read_at<UInt32>(offset);
    const auto pick = [&](Int32 column) LANEWISE_FLAT_LAMBDA -> Stored {
      if (log_bytes == 2) return {{select<UInt32>(column == start, window, window >> 32)}};
      return {{static_cast<UInt32>(window) >> ((column - start) << log_bytes & 3) * 8}};
    };
    Pair pair{pick(left), pick(right)};
    if (format.address_x == Addressing::wrap && rarely(right < start)) {
      pair.right = load(right, row, slice);
    }
    return pair;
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
  template <class Int>
  LANEWISE_FLAT Int texel_at(Int column, Int row, Int slice) const {
    return slice * static_cast<Int>(slice_texels) + row * row_texels + first + column;
  }

  template <class T>
  LANEWISE_FLAT T read_at(Int64 offset) const {
    T value;
    __builtin_memcpy(&value, reinterpret_cast<const char*>(words) + offset, sizeof value);
    return value;
  }

  LANEWISE_FLAT Stored load(auto texel) const {
    const unsigned log_bytes = log_texel_bytes();
    if (reads_rows && log_bytes == 0) return {{read_at<unsigned char>(texel)}};
    if (reads_rows && log_bytes == 1) return {{read_at<unsigned short>(texel * 2)}};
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
