#pragma once

// The textures and surfaces that a program holds by their handles.

#include <any>

#include "lanewise/texture.h"
#include "raw/device.h"

namespace lanewise::core {
class Reach;
}

namespace lanewise::raw {

// `description` is the front's, which it may ask for again.
LANEWISE_API std::uint64_t hand_out(const Device& device, const AnyTexture& texture,
                                    std::any description);
// These two refuse a handle that was not handed out.
LANEWISE_API std::any describe_texture(const Device& device, std::uint64_t handle);
LANEWISE_API void take_back_texture(const Device& device, std::uint64_t handle);

// A buffer over part of the memory that the program holds, for a texture to read.
LANEWISE_API AnyBuffer view(const Device& device, const void* address, std::size_t bytes);

// For a handle at `place` among a launch's arguments.
void add_texture(core::Reach& reach, const Device& device, std::uint32_t place,
                 std::uint64_t handle);

}  // namespace lanewise::raw
