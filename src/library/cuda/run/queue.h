#pragma once

#include <memory>

#include "backend/backend.h"
#include "cuda/run/context.h"

namespace lanewise::cuda {

// It owns `stream`, or else makes one that does not synchronise with the legacy stream.
std::unique_ptr<backend::Queue> create_queue(Context& context, StreamHandle stream = nullptr);
// Another library's, which the queue stops using when it is closed.
std::unique_ptr<backend::Queue> adopt_queue(Context& context, StreamHandle stream);

}  // namespace lanewise::cuda
