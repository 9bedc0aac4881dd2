#include "core/texture_state.h"

#include <fmt/format.h>

#include <bit>

#include "core/check_usage.h"
#include "support/types.h"

namespace lanewise::core {
namespace {

using Kind = Type::Kind;

template <class... Values>
[[noreturn]] void fail(fmt::format_string<Values...> format, Values&&... values) {
  throw UsageError(fmt::format(format, std::forward<Values>(values)...));
}

bool is_integer(ElementType element) {
  return element.kind == Kind::signed_integer || element.kind == Kind::unsigned_integer;
}

void check_texel(const backend::TexelLayout& layout) {
  const auto [kind, size] = layout.element;
  const bool is_float = kind == Kind::floating && size > 1;
  if (!(is_integer(layout.element) || is_float) || size > 4 || !std::has_single_bit(size)) {
    fail("a texel's channels must be integers of up to 32 bits, float16 or float32, not {}",
         describe(layout.element));
  }
  const int channels = layout.shape.channels;
  if (channels != 1 && channels != 2 && channels != 4) {
    fail("a texel has 1, 2 or 4 channels, not {}", channels);
  }
}

// The largest shape of one kind. A size of 0 is one that the kind does not have.
struct Limit {
  const char* kind;
  std::int64_t width, height, depth, layers;
};

Limit array_limit(const TextureShape& shape) {
  if (shape.cubemap) return {"a cubemap", 32768, 32768, 0, shape.layers != 0 ? 341 : 0};
  if (shape.depth != 0) return {"a 3D array", 16384, 16384, 16384, 0};
  if (shape.layers != 0) return {"a layered array", 32768, shape.height != 0 ? 32768 : 0, 0, 2048};
  if (shape.height != 0) return {"a 2D array", 131072, 65536, 0, 0};
  return {"a 1D array", 131072, 0, 0, 0};
}

void check_sizes(const TextureShape& shape, const Limit& limit) {
  const auto check = [&](const char* name, std::int64_t size, std::int64_t most) {
    if (most == 0 && size != 0) fail("{} has no {}", limit.kind, name);
    if (most != 0 && (size < 1 || size > most)) {
      fail("the {} of {} must be from 1 to {}, not {}", name, limit.kind, most, size);
    }
  };
  check("width", shape.width, limit.width);
  check("height", shape.height, limit.height);
  check("depth", shape.depth, limit.depth);
  check("layers", shape.layers, limit.layers);
}

void check_sampler(const Sampler& sampler, const backend::TexelLayout& layout) {
  const ElementType element = layout.element;
  if (sampler.normalized_read && (!is_integer(element) || element.size > 2)) {
    fail("a normalised read needs 8- or 16-bit integers, not {}", describe(element));
  }
  if (sampler.filter == Filter::linear && is_integer(element) && !sampler.normalized_read) {
    fail("linear filtering needs floating-point texels or a normalised read, and these are {}",
         describe(element));
  }
  const std::size_t axes = layout.shape.depth != 0 ? 3 : layout.shape.height != 0 ? 2 : 1;
  for (const AddressMode mode : std::span(sampler.address).first(axes)) {
    if (!sampler.normalized_coordinates &&
        (mode == AddressMode::wrap || mode == AddressMode::mirror)) {
      fail("the address modes wrap and mirror need normalised coordinates");
    }
  }
}

void check_over_buffer(const AnyBuffer& buffer, const backend::TextureDescription& description) {
  const auto& [layout, pitch, is_array, sampler] = description;
  const TextureShape& shape = layout.shape;
  if (Access::allocation(buffer)->array) fail("a texture over an array takes the array's shape");
  if (shape.depth != 0 || shape.layers != 0 || shape.cubemap) {
    fail("a 3D, layered or cubemap texture needs an array, not an ordinary buffer");
  }
  check_texel(layout);
  check_sizes(shape, shape.height != 0 ? Limit{"a 2D texture over a buffer", 131072, 65000, 0, 0}
                                       : Limit{"a 1D texture over a buffer", 1 << 28, 0, 0, 0});
  if (shape.height == 0 && *sampler != Sampler{.normalized_read = sampler->normalized_read}) {
    fail(
        "a 1D texture over a buffer is for tex1Dfetch, which has no filter, address mode or "
        "normalised coordinates; use an array");
  }
  constexpr std::size_t max_pitch = (1 << 21) - 32;
  if (pitch < layout.row_bytes() || pitch % layout.texel_bytes() != 0 ||
      (shape.height != 0 && pitch > max_pitch)) {
    fail("a texture's pitch must be whole texels, from a row's {} bytes to {}, not {}",
         layout.row_bytes(), max_pitch, pitch);
  }
  const std::size_t bytes = pitch * (layout.rows() - 1) + layout.row_bytes();
  if (bytes > buffer.size_bytes()) {
    fail("the texture needs {} bytes but the buffer has {}", bytes, buffer.size_bytes());
  }
  if (start_of(buffer) % layout.texel_bytes() != 0) {
    fail("the texture's address is not a multiple of its texel's {} bytes", layout.texel_bytes());
  }
}

}  // namespace

void check_array_layout(const backend::TexelLayout& layout) {
  const TextureShape& shape = layout.shape;
  check_texel(layout);
  check_sizes(shape, array_limit(shape));
  if (shape.cubemap && shape.width != shape.height) {
    fail("a cubemap's faces must be square, not {} by {}", shape.width, shape.height);
  }
}

void check_texture(const AnyBuffer& memory, const backend::TextureDescription& description) {
  if (memory.empty()) fail("a texture cannot be made of an empty buffer");
  if (Access::allocation(memory)->is_placeholder) {
    fail("a graph's scratch buffer has no memory for a texture; use Graph::treat_as_scratch");
  }
  if (!description.is_array) check_over_buffer(memory, description);
  const TextureShape& shape = description.layout.shape;
  if (description.sampler) {
    check_sampler(*description.sampler, description.layout);
  } else if (shape.height == 0 && shape.layers == 0) {
    check_sizes(shape, {"a 1D surface", backend::max_surface_1d, 0, 0, 0});
  }
}

}  // namespace lanewise::core
