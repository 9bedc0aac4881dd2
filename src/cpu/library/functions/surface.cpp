// Surface reads and writes, which move bytes whatever the texels' format.

#include "texels.h"

namespace lanewise::texture {
namespace {

using protocol::SurfaceBoundary;
using protocol::TextureTarget;

using Byte = unsigned char;
using Half [[gnu::may_alias]] = unsigned short;
using Word [[gnu::may_alias]] = UInt32;

// Null for an access that has no effect.
Byte* locate(const View& view, SurfaceBoundary boundary, int bytes, int x, int y, int z) {
  const int row_bytes = view.width << view.log_texel_bytes();
  if (boundary == SurfaceBoundary::clamp) {
    x = clamp(x, 0, at_least(row_bytes - bytes, 0) & -bytes);
    y = clamp(y, 0, view.height - 1);
    z = clamp(z, 0, view.slices - 1);
  }
  const bool is_inside =
      all(x >= 0, x <= row_bytes - bytes, y >= 0, y < view.height, z >= 0, z < view.slices);
  if (any((x & (bytes - 1)) != 0, all(boundary == SurfaceBoundary::trap, !is_inside))) {
    __builtin_trap();
  }
  if (!is_inside) return nullptr;
  Byte* first = reinterpret_cast<Byte*>(view.words);
  return first + (Int64{z} * view.height + y) * row_bytes + x;
}

}  // namespace

extern "C" [[gnu::flatten]] Words __lanewise_surface_read(UInt64 handle, int known_format,
                                                          TextureTarget, SurfaceBoundary boundary,
                                                          int bytes, int x, int y, int z) {
  const Byte* at = locate(View(handle, known_format), boundary, bytes, x, y, z);
  if (!at) return {};
  if (bytes == 1) return Words{*at};
  if (bytes == 2) return Words{*reinterpret_cast<const Half*>(at)};
  const auto* words = reinterpret_cast<const Word*>(at);
  if (bytes == 4) return Words{words[0]};
  if (bytes == 8) return Words{words[0], words[1]};
  return Words{words[0], words[1], words[2], words[3]};
}

extern "C" [[gnu::flatten]] void __lanewise_surface_write(UInt64 handle, int known_format,
                                                          TextureTarget, SurfaceBoundary boundary,
                                                          int bytes, int x, int y, int z, UInt32 a,
                                                          UInt32 b, UInt32 c, UInt32 d) {
  Byte* at = locate(View(handle, known_format), boundary, bytes, x, y, z);
  if (!at) return;
  auto* words = reinterpret_cast<Word*>(at);
  if (bytes == 1) *at = a;
  if (bytes == 2) *reinterpret_cast<Half*>(at) = a;
  if (bytes >= 4) words[0] = a;
  if (bytes >= 8) words[1] = b;
  if (bytes < 16) return;
  words[2] = c;
  words[3] = d;
}

}  // namespace lanewise::texture
