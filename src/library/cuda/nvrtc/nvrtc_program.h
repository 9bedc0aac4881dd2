#pragma once

#include <memory>

#include "backend/backend.h"
#include "cuda/run/context.h"

namespace lanewise::cuda {

// Compiles a whole program with NVRTC, unless the cache has it, and loads it as one module.
std::unique_ptr<backend::VendorProgram> build_nvrtc_program(Context& context,
                                                            const protocol::ParseRequest& request,
                                                            cache::Store& store);

}  // namespace lanewise::cuda
