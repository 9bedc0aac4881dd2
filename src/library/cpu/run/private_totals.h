#pragma once

#include <cstddef>

#include "abi/totals.h"

namespace lanewise::cpu {

// One thread's sums for the atomics of the launch that it works on; see abi/totals.h.
class PrivateTotals {
 public:
  // While one lives, kernels on this thread may take copies. Its owner must later `apply` them.
  class Allowed {
   public:
    Allowed();
    Allowed(const Allowed&) = delete;
    ~Allowed();
  };

  // The function that abi::private_totals names.
  static std::byte* take(std::byte* buffer, abi::TotalType type) noexcept;

  static bool are_pending();
  // Adds the totals to their buffers. Throws a DeviceError if one lies outside the kernel's memory.
  static void apply();
  static void discard();
};

}  // namespace lanewise::cpu
