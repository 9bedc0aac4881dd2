// Surface reads and writes, which move bytes whatever the texels' format.

#include "texels.h"

namespace lanewise::texture {

[[noreturn]] void fail_surface(int is_misaligned) asm(LANEWISE_FAIL_SURFACE);

namespace {

using protocol::SurfaceBoundary;
using protocol::TextureTarget;

using Byte = unsigned char;
using Half [[gnu::may_alias]] = unsigned short;
using Word [[gnu::may_alias]] = UInt32;

struct Place {
  Byte* address;
  bool is_inside;
};

LANEWISE_FLAT Place locate(const View& view, TextureTarget target, SurfaceBoundary boundary,
                           int bytes, int x, int y, int z) {
  if ((x & (bytes - 1)) != 0) fail_surface(/*is_misaligned=*/true);
  const int row_bytes = view.width << view.log_texel_bytes();
  if (is_layered(target)) z &= 0xffff;  // as on a GPU
  if (boundary == SurfaceBoundary::clamp) {
    x = clamp(x, 0, at_least(row_bytes - bytes, 0) & -bytes);
    y = clamp(y, 0, view.height - 1);
    z = clamp(z, 0, view.slices - 1);
  }
  const bool is_inside = all(UInt32(x) < UInt32(row_bytes & -bytes),
                             UInt32(y) < UInt32(view.height), UInt32(z) < UInt32(view.slices));
  if (boundary == SurfaceBoundary::trap && !is_inside) fail_surface(/*is_misaligned=*/false);
  const Int64 offset = view.format.is_large ? (Int64{z} * view.height + y) * row_bytes + x
                                            : Int32((UInt32(z) * view.height + y) * row_bytes + x);
  return {reinterpret_cast<Byte*>(view.words) + offset, is_inside};
}

}  // namespace

extern "C" Words __lanewise_surface_read(UInt64 handle, int known_format, TextureTarget target,
                                         SurfaceBoundary boundary, int bytes, int x, int y, int z) {
  const auto [at, is_inside] = locate(View(handle, known_format), target, boundary, bytes, x, y, z);
  if (!is_inside) return {};
  if (bytes == 1) return Words{*at};
  if (bytes == 2) return Words{*reinterpret_cast<const Half*>(at)};
  const auto* words = reinterpret_cast<const Word*>(at);
  if (bytes == 4) return Words{words[0]};
  if (bytes == 8) return Words{words[0], words[1]};
  return Words{words[0], words[1], words[2], words[3]};
}

extern "C" void __lanewise_surface_write(UInt64 handle, int known_format, TextureTarget target,
                                         SurfaceBoundary boundary, int bytes, int x, int y, int z,
                                         UInt32 a, UInt32 b, UInt32 c, UInt32 d) {
  const auto [at, is_inside] = locate(View(handle, known_format), target, boundary, bytes, x, y, z);
  if (!is_inside) return;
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
