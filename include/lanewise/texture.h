#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "lanewise/buffer.h"
#include "lanewise/export.h"
#include "lanewise/handle.h"

namespace lanewise {

/// Sizes in texels. In memory the channels vary fastest, then x, y, z, the face and the layer.
struct TextureShape {
  std::int64_t width = 0;
  std::int64_t height = 0;  ///< 0 for one dimension
  std::int64_t depth = 0;   ///< 0 for fewer than three
  std::int64_t layers = 0;  ///< 0 unless it is layered
  bool cubemap = false;     ///< six square faces: +x, -x, +y, -y, +z, -z
  int channels = 1;         ///< 1, 2 or 4

  bool operator==(const TextureShape&) const = default;
};

enum class Filter { point, linear };

/// What a coordinate outside the texture reads. `wrap` and `mirror` need normalised coordinates.
enum class AddressMode { wrap, clamp, mirror, border };

/// How fetches read a texture.
struct Sampler {
  Filter filter = Filter::point;  ///< `linear` needs floating-point texels, or `normalized_read`
  std::array<AddressMode, 3> address{AddressMode::clamp, AddressMode::clamp, AddressMode::clamp};
  bool normalized_coordinates = false;  ///< the texture spans [0, 1), not [0, size)
  bool normalized_read = false;         ///< 8- and 16-bit integers read as floats of at most 1
  std::array<float, 4> border{};        ///< the texel that AddressMode::border reads

  bool operator==(const Sampler&) const = default;
};

/// A CUDA array: memory that a GPU lays out as it likes, for textures and surfaces of any shape.
///
/// It is a buffer that can be read, written and copied, but only as a whole. It has no address that
/// a kernel or another library could use.
class LANEWISE_API TextureArray : public AnyBuffer {
 public:
  /// Starts as zeros. `element` is a channel's type: an integer of up to 32 bits, half or float.
  TextureArray(const Device& device, ElementType element, const TextureShape& shape);

  const TextureShape& shape() const;
};

/// What a texture and a surface have in common. Either is an argument for a 64-bit parameter or
/// field, and keeps its memory alive. Work in flight keeps both alive.
class LANEWISE_API AnyTexture {
 public:
  /// The cudaTextureObject_t or cudaSurfaceObject_t, to store where kernels find it. It is valid
  /// for as long as the view's memory is, like that memory's address.
  std::uint64_t handle() const;
  const AnyBuffer& memory() const;
  const TextureShape& shape() const;

 protected:
  explicit AnyTexture(std::shared_ptr<const core::TextureState> state) : state_(std::move(state)) {}

 private:
  friend core::Access;

  std::shared_ptr<const core::TextureState> state_;
};

/// A view for tex1D, tex2D and their kin. It sees what earlier launches and copies wrote.
class LANEWISE_API Texture : public AnyTexture {
 public:
  explicit Texture(const TextureArray& array, const Sampler& sampler = {});

  /// Over ordinary memory, whose element type is the channel's. One dimension is for tex1Dfetch. In
  /// two, rows start `pitch_bytes` apart, or follow each other if that is 0. A GPU needs an address
  /// that is a multiple of 512, as a new buffer's is, and rows a multiple of 32 bytes apart.
  Texture(const AnyBuffer& buffer, const TextureShape& shape, const Sampler& sampler = {},
          std::size_t pitch_bytes = 0);

  const Sampler& sampler() const;
};

/// A view for surf2Dread, surf2Dwrite and their kin.
class LANEWISE_API Surface : public AnyTexture {
 public:
  explicit Surface(const TextureArray& array);
};

}  // namespace lanewise
