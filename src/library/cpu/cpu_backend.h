#pragma once

#include <memory>

#include "backend/backend.h"

namespace lanewise::cpu {

// Throws a UsageError if a setting in the environment is malformed.
std::unique_ptr<backend::Backend> create_backend();

}  // namespace lanewise::cpu
