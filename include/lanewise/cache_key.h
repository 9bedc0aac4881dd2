#pragma once

#include <compare>
#include <cstdint>
#include <string>

#include "lanewise/export.h"

namespace lanewise {

/// Names an entry of a KernelCache: a 128-bit hash of all that the entry was made from.
struct LANEWISE_API CacheKey {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  /// 32 hexadecimal digits.
  std::string to_string() const;

  auto operator<=>(const CacheKey&) const = default;
};

}  // namespace lanewise
