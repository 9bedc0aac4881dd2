#include "support/figures.h"

#include <fmt/format.h>

#include <array>

namespace lanewise {
namespace {

std::string in_thousands(double value, const std::array<const char*, 5>& units) {
  std::size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < units.size(); ++unit) value /= 1000;
  return fmt::format("{:.3g}{}", value, units[unit]);
}

}  // namespace

std::string format_bytes(double bytes) {
  return in_thousands(bytes, {" bytes", " kB", " MB", " GB", " TB"});
}

std::string format_count(double count) {
  return in_thousands(count, {"", " thousand", " million", " billion", " trillion"});
}

std::string format_extent(Dim3 extent) {
  if (extent.z > 1) return fmt::format("{}x{}x{}", extent.x, extent.y, extent.z);
  return extent.y > 1 ? fmt::format("{}x{}", extent.x, extent.y) : fmt::format("{}", extent.x);
}

}  // namespace lanewise
