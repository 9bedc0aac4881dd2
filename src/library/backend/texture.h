#pragma once

// Textures and surfaces, as a back end is asked for them.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "lanewise/texture.h"

namespace lanewise::backend {

// A wider 1D array can have textures, but no surface.
constexpr std::int64_t max_surface_1d = 32768;

// Texels in the order that TextureShape gives.
struct TexelLayout {
  ElementType element;
  TextureShape shape;

  std::size_t texel_bytes() const { return element.size * shape.channels; }
  std::size_t row_bytes() const { return texel_bytes() * shape.width; }
  std::size_t rows() const { return std::max<std::int64_t>(shape.height, 1); }
  // Along z, or through the faces and layers.
  std::size_t slices() const {
    return std::max<std::int64_t>({shape.depth, shape.layers, 1}) * (shape.cubemap ? 6 : 1);
  }
  std::size_t bytes() const { return row_bytes() * rows() * slices(); }

  bool operator==(const TexelLayout&) const = default;
};

struct TextureDescription {
  TexelLayout layout;
  std::size_t pitch_bytes = 0;
  bool is_array = false;
  std::optional<Sampler> sampler;  // none for a surface

  bool operator==(const TextureDescription&) const = default;
};

// A back end derives from it to add what the handle stands for.
struct TextureObject {
  virtual ~TextureObject() = default;

  std::uint64_t handle = 0;
  std::uint32_t format = 0;  // see protocol::TextureFact
};

}  // namespace lanewise::backend
