#include "cuda/run/textures.h"

#include <fmt/format.h>

#include <bit>
#include <map>

#include "support/aligned_bytes.h"

namespace lanewise::cuda {
namespace {

using backend::TexelLayout;
using backend::TextureDescription;

struct ChannelFormat {
  int number = 0;
  unsigned channels = 0;
};

struct ArrayShape {
  enum Flags : unsigned { layered = 1, surface = 2, cubemap = 4, gather = 8 };

  std::size_t width, height, depth;
  ChannelFormat format;
  unsigned flags;
};

// The driver has a union here, whose members are all a start of the pitched one.
struct Resource {
  enum class Kind { array = 0, linear = 2, pitched = 3 } kind = Kind::array;
  void* memory = nullptr;
  ChannelFormat format;
  std::size_t width = 0;  // of linear memory, in bytes
  std::size_t height = 0;
  std::size_t pitch_bytes = 0;
  std::array<int, 24> reserved{};
};

struct Sampling {
  enum Flags : unsigned { integers = 1, normalized_coordinates = 2 };

  std::array<AddressMode, 3> address;  // these two are numbered as the driver's
  Filter filter;
  unsigned flags;
  std::array<int, 5> mipmaps{};
  std::array<float, 4> border;
  std::array<int, 12> reserved{};
};

struct TextureDriver {
  const SharedLibrary& library = driver().library;

  Result (*array_create)(void**, const ArrayShape*) = library["cuArray3DCreate_v2"];
  Result (*array_destroy)(void*) = library["cuArrayDestroy"];
  Result (*copy_box)(const CopyNode*, StreamHandle) = library["cuMemcpy3DAsync_v2"];
  Result (*texture_create)(std::uint64_t*, const Resource*, const Sampling*,
                           const void* view) = library["cuTexObjectCreate"];
  Result (*texture_destroy)(std::uint64_t) = library["cuTexObjectDestroy"];
  Result (*surface_create)(std::uint64_t*, const Resource*) = library["cuSurfObjectCreate"];
  Result (*surface_destroy)(std::uint64_t) = library["cuSurfObjectDestroy"];
};

const TextureDriver& texture_driver() {
  static const TextureDriver api;
  return api;
}

struct Array {
  void* handle;
  TexelLayout layout;
  const std::byte* start = nullptr;
};

// The arrays of all GPUs, by the addresses that they were given.
class ArrayTable {
 public:
  static ArrayTable& instance() {
    static auto& table = *new ArrayTable;
    return table;
  }
  static bool is_array(const void* address) {
    return reinterpret_cast<std::uintptr_t>(address) >= first_address;
  }

  void* add(Array array) {
    const std::scoped_lock lock(mutex_);
    auto* address = reinterpret_cast<void*>(next_address_);
    array.start = static_cast<std::byte*>(address);
    next_address_ += align_up(array.layout.bytes(), 256);
    arrays_.emplace(address, array);
    return address;
  }
  Array at(const void* address) {
    const std::scoped_lock lock(mutex_);
    return std::prev(arrays_.upper_bound(address))->second;
  }
  Array take(const void* address) {
    const std::scoped_lock lock(mutex_);
    return arrays_.extract(address).mapped();
  }

 private:
  static constexpr std::uintptr_t first_address = std::uintptr_t{1} << 62;

  std::mutex mutex_;
  std::uintptr_t next_address_ = first_address;
  std::map<const void*, Array> arrays_;
};

ChannelFormat format_of(const TexelLayout& layout) {
  const auto [kind, size] = layout.element;
  const int first_integer = kind == Type::Kind::signed_integer ? 8 : 1;
  return {kind == Type::Kind::floating ? 8 * static_cast<int>(size)
                                       : first_integer + std::countr_zero(size),
          static_cast<unsigned>(layout.shape.channels)};
}

ArrayShape describe_array(const TexelLayout& layout) {
  constexpr std::int64_t max_gathered = 32768;
  const auto [width, height, depth, layers, cubemap, channels] = layout.shape;
  const bool has_slices = depth != 0 || layers != 0 || cubemap;
  unsigned flags = 0;
  if (layers != 0) flags |= ArrayShape::layered;
  if (cubemap) flags |= ArrayShape::cubemap;
  if (height != 0 || width <= backend::max_surface_1d) flags |= ArrayShape::surface;
  if (height != 0 && !has_slices && std::max(width, height) <= max_gathered) {
    flags |= ArrayShape::gather;
  }
  return {static_cast<std::size_t>(width), static_cast<std::size_t>(height),
          has_slices ? layout.slices() : 0, format_of(layout), flags};
}

Resource describe_memory(Context& context, void* address, const TextureDescription& description) {
  if (description.is_array) return {.memory = ArrayTable::instance().at(address).handle};
  const TexelLayout& layout = description.layout;
  const int alignment = context.attribute(DeviceAttribute::texture_alignment);
  if (reinterpret_cast<std::uintptr_t>(address) % alignment != 0) {
    throw UsageError(
        fmt::format("on this GPU a texture's address must be a multiple of {} bytes, and {} is not",
                    alignment, address));
  }
  if (layout.shape.height == 0) {
    return {Resource::Kind::linear, address, format_of(layout), layout.row_bytes()};
  }
  const int pitch_alignment = context.attribute(DeviceAttribute::texture_pitch_alignment);
  if (description.pitch_bytes % pitch_alignment != 0) {
    throw UsageError(fmt::format(
        "on this GPU a texture's rows must be a multiple of {} bytes apart, not {}; pad them, or "
        "use an array",
        pitch_alignment, description.pitch_bytes));
  }
  return {Resource::Kind::pitched, address,
          format_of(layout),       static_cast<std::size_t>(layout.shape.width),
          layout.rows(),           description.pitch_bytes};
}

Sampling describe_sampler(const Sampler& sampler) {
  unsigned flags = 0;
  if (!sampler.normalized_read) flags |= Sampling::integers;
  if (sampler.normalized_coordinates) flags |= Sampling::normalized_coordinates;
  return {.address = sampler.address,
          .filter = sampler.filter,
          .flags = flags,
          .border = sampler.border};
}

class GpuTexture final : public backend::TextureObject {
 public:
  GpuTexture(Context& context, const Resource& resource, const std::optional<Sampler>& sampler)
      : context_(context), destroy_(sampler ? api_.texture_destroy : api_.surface_destroy) {
    const Context::Scope scope(context_);
    if (sampler) {
      const Sampling sampling = describe_sampler(*sampler);
      context_.check(api_.texture_create(&handle, &resource, &sampling, nullptr),
                     "create a texture");
    } else {
      context_.check(api_.surface_create(&handle, &resource), "create a surface");
    }
  }
  ~GpuTexture() override {
    const Context::Scope scope(context_);
    destroy_(handle);
  }

 private:
  const TextureDriver& api_ = texture_driver();
  Context& context_;
  Result (*destroy_)(std::uint64_t);
};

}  // namespace

std::shared_ptr<void> allocate_array(Context& context, const TexelLayout& layout) {
  const Context::Scope scope(context);
  const ArrayShape shape = describe_array(layout);
  Array array{nullptr, layout};
  context.check(texture_driver().array_create(&array.handle, &shape), "allocate an array");
  return {ArrayTable::instance().add(array), [&context](void* address) {
            const Context::Scope releasing(context);
            texture_driver().array_destroy(ArrayTable::instance().take(address).handle);
          }};
}

CopyNode describe_copy(const backend::CopyCommand& command) {
  constexpr int array_memory = 3;
  const auto describe = [&](const void* address, backend::Pitch pitch) {
    return CopyNode::Side{.address = address,
                          .pitch = pitch.row,
                          .height = command.slices > 1 ? pitch.slice / pitch.row : command.rows};
  };
  CopyNode copy{describe(command.from, command.from_pitch), describe(command.to, command.to_pitch),
                command.bytes, command.rows, command.slices};
  for (CopyNode::Side* side : {&copy.from, &copy.to}) {
    if (!ArrayTable::is_array(side->address)) continue;
    const auto [handle, layout, start] = ArrayTable::instance().at(side->address);
    const std::size_t offset = static_cast<const std::byte*>(side->address) - start;
    const std::size_t row = offset / layout.row_bytes();
    *side = {.origin = {offset % layout.row_bytes(), row % layout.rows(), row / layout.rows()},
             .memory_type = array_memory,
             .array = handle};
    if (command.bytes != layout.bytes()) continue;
    copy.bytes = copy.from.pitch = copy.to.pitch = layout.row_bytes();
    copy.height = copy.from.height = copy.to.height = layout.rows();
    copy.depth = layout.slices();
  }
  return copy;
}

// Words that are not neighbours are the first columns of a matrix.
FillNode describe_fill(const backend::FillCommand& fill) {
  const auto [to, word, word_bytes, count, stride, width] = fill;
  if (stride != width * word_bytes) return {to, stride, word, word_bytes, width, count};
  return {to, count * stride, word, word_bytes, count * width, 1};
}

Result submit_copy(const Driver& api, const backend::CopyCommand& command, StreamHandle stream) {
  if (command.rows * command.slices == 1 && !ArrayTable::is_array(command.to) &&
      !ArrayTable::is_array(command.from)) {
    return api.copy(command.to, command.from, command.bytes, stream);
  }
  const CopyNode copy = describe_copy(command);
  return texture_driver().copy_box(&copy, stream);
}

std::unique_ptr<backend::TextureObject> create_texture(Context& context, void* address,
                                                       const TextureDescription& description) {
  return std::make_unique<GpuTexture>(context, describe_memory(context, address, description),
                                      description.sampler);
}

}  // namespace lanewise::cuda
