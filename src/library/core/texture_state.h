#pragma once

// Each throws a UsageError. Both devices keep to the GPU's limits, so that programs move freely.

#include <memory>
#include "backend/texture.h"

namespace lanewise::core {

void check_array_layout(const backend::TexelLayout& layout);
void check_texture(const AnyBuffer& memory, const backend::TextureDescription& description);

// What a Texture or a Surface holds.
class TextureState {
 public:
  // Throws a UsageError if the description does not suit the memory, or a GPU would refuse it.
  TextureState(AnyBuffer memory, const backend::TextureDescription& description);
  ~TextureState();

  const AnyBuffer& memory() const { return memory_; }
  const backend::TextureDescription& description() const { return description_; }
  bool is_surface() const { return !description_.sampler; }
  const char* noun() const { return is_surface() ? "surface" : "texture"; }
  std::uint64_t handle() const { return object_->handle; }
  // The same, which from now on is valid for as long as the memory is.
  std::uint64_t share_handle() const;
  std::uint32_t format() const { return object_->format; }

 private:
  const AnyBuffer memory_;
  const backend::TextureDescription description_;
  std::shared_ptr<backend::TextureObject> object_;
};

}  // namespace lanewise::core
