#pragma once

#include <memory>

#include "backend/texture.h"
#include "cuda/run/context.h"

namespace lanewise::cuda {

// A CUDA array has no address, so it is given a range of them that no memory can have.
std::shared_ptr<void> allocate_array(Context& context, const backend::TexelLayout& layout);

// The driver's description of a copy, either side of which may be all of an array.
CopyNode describe_copy(void* to, const void* from, std::size_t bytes);
// Submits such a copy. The context is current.
Result submit_copy(const Driver& api, void* to, const void* from, std::size_t bytes,
                   StreamHandle stream);

std::unique_ptr<backend::TextureObject> create_texture(
    Context& context, void* address, const backend::TextureDescription& description);

}  // namespace lanewise::cuda
