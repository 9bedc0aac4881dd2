#pragma once

// The constant operands of fetches and surface accesses, as device_headers/lanewise/textures.h
// numbers them. The CPU's library of functions reads this too, and has no standard headers.

namespace lanewise::protocol {

enum class TextureTarget { line, plane, volume, layered_line, layered_plane, cube, layered_cube };
enum class TextureLookup { by_index, filtered, at_level, by_gradient, gathered };
enum class SurfaceBoundary { zero, clamp, trap };

// In place of a TextureFact's format.
constexpr int unknown_format = -1;

constexpr int axes_of(TextureTarget target) {
  using enum TextureTarget;
  if (target == line || target == layered_line) return 1;
  return target == plane || target == layered_plane ? 2 : 3;
}

constexpr bool is_layered(TextureTarget target) {
  using enum TextureTarget;
  return target == layered_line || target == layered_plane || target == layered_cube;
}

}  // namespace lanewise::protocol
