#pragma once

// The folder `raw` serves whole programs, which name memory by its address and kernels by their
// stubs. It follows CUDA's rules, and the fronts in toolkit/ only translate to it.

#include "backend/status.h"

namespace lanewise::raw {

using backend::Status;

// A mistake that CUDA reports by its number alone. Only an explanation is shown to the user.
struct LANEWISE_API Refusal {
  Status status;
  std::string explanation;
};

inline void require(bool condition, Status otherwise = Status::invalid_value) {
  if (!condition) [[unlikely]]
    throw Refusal{otherwise};
}

[[noreturn]] inline void lack(const std::string& feature) {
  throw Refusal{Status::not_supported, feature + " is not supported"};
}

}  // namespace lanewise::raw
