#pragma once

#include <memory>

#include "backend/texture.h"

namespace lanewise::cpu {

std::unique_ptr<backend::TextureObject> create_texture(
    void* address, const backend::TextureDescription& description);

}  // namespace lanewise::cpu
