#pragma once

#include "backend/services.h"
#include "cuda/run/context.h"

namespace lanewise::cuda {

std::unique_ptr<backend::Services> create_services(Context& context, int device);

}  // namespace lanewise::cuda
