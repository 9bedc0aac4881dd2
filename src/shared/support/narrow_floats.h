#pragma once

// Sixteen-bit floats on the host. Rounding is to nearest, and each conversion vectorises.

#include <bit>
#include <cmath>
#include <cstdint>

namespace lanewise {

struct BFloat16 {
  explicit BFloat16(float value) {
    const auto wide = std::bit_cast<std::uint32_t>(value);
    bits = std::isnan(value) ? 0x7fff : (wide + 0x7fff + (wide >> 16 & 1)) >> 16;
  }
  explicit operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

  std::uint16_t bits;
};

struct Float16 {
  explicit Float16(float value) {
    const float size = std::abs(value);
    const auto wide = std::bit_cast<std::uint32_t>(size);
    // Adding a half leaves a denormal's bits at the end of the sum.
    const std::uint32_t tiny = std::bit_cast<std::uint32_t>(size + 0.5F) & 0xffff;
    const std::uint32_t normal = (wide - exponent_gap + 0xfff + (wide >> 13 & 1)) >> 13;
    const std::uint32_t finite = size < least_normal ? tiny : size < 65536 ? normal : infinity;
    bits = std::isnan(value) ? 0x7fff : finite | (std::signbit(value) ? sign : 0);
  }
  explicit operator float() const {
    const std::uint32_t size = bits & ~sign;
    const auto normal =
        std::bit_cast<float>((size << 13) + (size >= infinity ? 2 : 1) * exponent_gap);
    const float tiny = static_cast<float>(static_cast<int>(size)) * (least_normal / 1024);
    const auto wide = std::bit_cast<std::uint32_t>(size < 1024 ? tiny : normal);
    return std::bit_cast<float>(wide | (bits & sign) << 16);
  }

  static constexpr std::uint32_t sign = 0x8000;
  static constexpr std::uint32_t infinity = 0x7c00;
  static constexpr std::uint32_t exponent_gap = (127 - 15) << 23;
  static constexpr float least_normal = 0x1p-14F;

  std::uint16_t bits;
};

}  // namespace lanewise
