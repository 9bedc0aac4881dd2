#pragma once

#include <memory>

#include "backend/backend.h"

namespace lanewise::cuda {

// Zero if there is no driver.
int device_count();

// Throws a DeviceError that says why, if there is no such GPU.
std::unique_ptr<backend::Backend> create_backend(int index);

}  // namespace lanewise::cuda
