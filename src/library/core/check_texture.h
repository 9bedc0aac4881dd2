#pragma once

// Each throws a UsageError. Both devices keep to the GPU's limits, so that programs move freely.

#include "backend/texture.h"

namespace lanewise::core {

void check_array_layout(const backend::TexelLayout& layout);
void check_texture(const AnyBuffer& memory, const backend::TextureDescription& description);

}  // namespace lanewise::core
