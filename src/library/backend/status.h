#pragma once

#include <string>

#include "lanewise/error.h"

namespace lanewise::backend {

// CUDA's numbers for errors. A GPU's driver may give others.
enum class Status {
  invalid_value = 1,
  out_of_memory = 2,
  initialization = 3,
  invalid_pitch = 12,
  invalid_symbol = 13,
  invalid_function = 98,
  no_device = 100,
  invalid_device = 101,
  invalid_image = 200,
  invalid_context = 201,
  no_image = 209,
  unsupported_limit = 215,
  peer_unsupported = 217,
  invalid_handle = 400,
  illegal_state = 401,
  not_found = 500,
  not_ready = 600,
  illegal_address = 700,
  out_of_resources = 701,
  peer_already_enabled = 704,
  peer_not_enabled = 705,
  assertion = 710,
  already_registered = 712,
  not_registered = 713,
  launch_failure = 719,
  cooperative_too_large = 720,
  not_supported = 801,
  capture_unsupported = 900,
  capture_invalidated = 901,
  capture_merge = 902,
  capture_unmatched = 903,
  capture_unjoined = 904,
  capture_isolation = 905,
  capture_implicit = 906,
  captured_event = 907,
  capture_wrong_thread = 908,
};

// These come from a kernel, and end a GPU's context: every later call returns the same.
constexpr bool is_fault(Status status) {
  const int code = static_cast<int>(status);
  return code == 700 || code == 702 || code == 710 || (code >= 714 && code <= 719);
}

struct LANEWISE_API HasStatus {
  explicit HasStatus(Status status) : status(status) {}
  virtual ~HasStatus() = default;

  Status status;
};

// An error that CUDA's interfaces can give a number.
template <class Kind>
struct LANEWISE_API Numbered : Kind, HasStatus {
  Numbered(Status status, const std::string& message) : Kind(message), HasStatus(status) {}
};

}  // namespace lanewise::backend
