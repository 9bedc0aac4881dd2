#pragma once

#include <memory>

#include "backend/backend.h"
#include "cuda/run/context.h"

namespace lanewise::cuda {

// A CUDA stream that does not synchronise with other libraries' default stream.
std::unique_ptr<backend::Queue> create_queue(Context& context);
// Another library's, which the queue stops using when it is closed.
std::unique_ptr<backend::Queue> adopt_queue(Context& context, StreamHandle stream);

}  // namespace lanewise::cuda
