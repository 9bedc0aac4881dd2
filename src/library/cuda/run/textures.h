#pragma once

#include <memory>

#include "backend/replay.h"
#include "backend/texture.h"
#include "cuda/run/context.h"

namespace lanewise::cuda {

// A CUDA array has no address, so it is given a range of them that no memory can have.
std::shared_ptr<void> allocate_array(Context& context, const backend::TexelLayout& layout);

// The driver's description of a copy, either side of which may be in an array. Without pitches,
// that is a part of one row or all of the array.
CopyNode describe_copy(const backend::CopyCommand& command);
FillNode describe_fill(const backend::FillCommand& fill);
// Submits such a copy. The context is current.
Result submit_copy(const Driver& api, const backend::CopyCommand& command, StreamHandle stream);

std::unique_ptr<backend::TextureObject> create_texture(
    Context& context, void* address, const backend::TextureDescription& description);

}  // namespace lanewise::cuda
