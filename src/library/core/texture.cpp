#include "lanewise/texture.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/allocation.h"
#include "core/texture_state.h"
#include "support/long_mutex.h"

namespace lanewise {
namespace {

using backend::TexelLayout;
using core::Access;
using core::TextureState;

LongMutex keeping_textures;  // guards Allocation::textures

AnyBuffer create_array(const Device& device, const TexelLayout& layout) {
  core::check_array_layout(layout);
  core::DeviceState& state = Access::state(device);
  AnyBuffer array = device.zero_bytes(layout.bytes());
  if (const std::shared_ptr<void> opaque = state.backend().allocate_array(layout)) {
    state.copy_now(opaque.get(), array.address(), layout.bytes());
    array = core::Allocation::adopt(state, opaque.get(), layout.bytes(), opaque, Memory::device);
  }
  Access::allocation(array)->array = std::make_unique<TexelLayout>(layout);
  return array.reinterpret(layout.element);
}

std::shared_ptr<TextureState> view_array(const TextureArray& array,
                                         const std::optional<Sampler>& sampler) {
  const TexelLayout& layout = *Access::allocation(array)->array;
  return std::make_shared<TextureState>(
      array, backend::TextureDescription{layout, layout.row_bytes(), /*is_array=*/true, sampler});
}

std::shared_ptr<TextureState> view_buffer(const AnyBuffer& buffer, const TexelLayout& layout,
                                          const Sampler& sampler, std::size_t pitch_bytes) {
  if (pitch_bytes == 0) pitch_bytes = layout.row_bytes();
  return std::make_shared<TextureState>(
      buffer, backend::TextureDescription{layout, pitch_bytes, /*is_array=*/false, sampler});
}

// For a texture that returns integers, the hardware takes a border's bits for one.
float as_integer_bits(float value, ElementType element) {
  const bool is_signed = element.kind == Type::Kind::signed_integer;
  const double count = std::ldexp(1.0, 8 * static_cast<int>(element.size));
  const double least = is_signed ? -count / 2 : 0;
  const double kept = std::isnan(value) ? 0 : std::clamp<double>(value, least, least + count - 1);
  return std::bit_cast<float>(static_cast<std::uint32_t>(static_cast<std::int64_t>(kept)));
}

backend::TextureDescription for_hardware(backend::TextureDescription description) {
  if (!description.sampler) return description;
  Sampler& sampler = *description.sampler;
  const auto& [element, shape] = description.layout;
  // A GPU takes a line for a plane of one row, and would blend the border above it into every
  // fetch.
  if (shape.height == 0) sampler.address[1] = AddressMode::clamp;
  if (shape.depth == 0) sampler.address[2] = AddressMode::clamp;
  if (element.kind != Type::Kind::floating && !sampler.normalized_read) {
    for (float& channel : sampler.border) channel = as_integer_bits(channel, element);
  }
  return description;
}

}  // namespace

TextureState::TextureState(AnyBuffer memory, const backend::TextureDescription& description)
    : memory_(std::move(memory)), description_(description) {
  check_texture(memory_, description_);
  Allocation& allocation = *Access::allocation(memory_);
  void* address = Access::address(memory_);
  const std::scoped_lock lock(keeping_textures);
  const auto kept = std::ranges::find_if(allocation.textures, [&](const KeptTexture& each) {
    return each.address == address && each.description == description_;
  });
  object_ = kept != allocation.textures.end()
                ? kept->object
                : allocation.device.backend().create_texture(address, for_hardware(description_));
}

std::uint64_t TextureState::share_handle() const {
  std::vector<KeptTexture>& kept = Access::allocation(memory_)->textures;
  const std::scoped_lock lock(keeping_textures);
  if (std::ranges::count(kept, object_, &KeptTexture::object) == 0) {
    kept.push_back({Access::address(memory_), description_, object_});
  }
  return handle();
}

// The memory retires after the object.
TextureState::~TextureState() {
  Access::allocation(memory_)->device.reclaimer().retire(std::move(object_));
}

TextureArray::TextureArray(const Device& device, ElementType element, const TextureShape& shape)
    : AnyBuffer(create_array(device, {element, shape})) {}

const TextureShape& TextureArray::shape() const { return Access::allocation(*this)->array->shape; }

std::uint64_t AnyTexture::handle() const { return state_->share_handle(); }

const AnyBuffer& AnyTexture::memory() const { return state_->memory(); }

const TextureShape& AnyTexture::shape() const { return state_->description().layout.shape; }

Texture::Texture(const TextureArray& array, const Sampler& sampler)
    : AnyTexture(view_array(array, sampler)) {}

Texture::Texture(const AnyBuffer& buffer, const TextureShape& shape, const Sampler& sampler,
                 std::size_t pitch_bytes)
    : AnyTexture(view_buffer(buffer, {buffer.element_type(), shape}, sampler, pitch_bytes)) {}

const Sampler& Texture::sampler() const {
  return *Access::state<AnyTexture>(*this).description().sampler;
}

Surface::Surface(const TextureArray& array) : AnyTexture(view_array(array, std::nullopt)) {}

}  // namespace lanewise
