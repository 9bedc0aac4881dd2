#include "core/numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include "support/ieee_arithmetic.h"

namespace lanewise::core {
namespace {

using Kind = Type::Kind;

static_assert(std::endian::native == std::endian::little);

// Rounds once, straight from the wider value: going through float would round twice.
bool store_16_bit_float(std::byte* to, int fraction_bits, long double value) {
  const int min_exponent = 2 - (1 << (14 - fraction_bits));
  const unsigned infinity = 0x7fffu >> fraction_bits << fraction_bits;
  unsigned bits = std::isnan(value) ? 0x7fff : infinity;
  if (std::isfinite(value)) {
    const int exponent = value == 0 ? min_exponent : std::max(std::ilogb(value), min_exponent);
    const long double significand =
        std::rint(std::ldexp(std::abs(value), fraction_bits - exponent));
    // The significand's leading one carries into the exponent field.
    bits = ((exponent - min_exponent) << fraction_bits) + static_cast<unsigned>(significand);
    if (bits >= infinity) return false;
  }
  if (std::signbit(value)) bits |= 0x8000;
  std::memcpy(to, &bits, 2);
  return true;
}

template <class Float>
bool store_as(std::byte* to, auto value) {
  const auto rounded = static_cast<Float>(value);
  std::memcpy(to, &rounded, sizeof rounded);
  return !std::isinf(rounded) || std::isinf(value);
}

[[gnu::noinline]] bool store_rounded(std::byte* to, const Type& type, auto value) {
  if (type.size == 2) return store_16_bit_float(to, type.kind == Kind::bfloat16 ? 7 : 10, value);
  return type.size == 4 ? store_as<float>(to, value) : store_as<double>(to, value);
}

bool store_floating(std::byte* to, const Type& type, auto value) {
  const IeeeArithmetic arithmetic;
  return store_rounded(to, type, value);
}

bool store_integer(std::byte* to, const Type& type, __int128 value) {
  const bool is_signed = type.kind == Kind::signed_integer;
  const std::size_t bits = type.kind == Kind::boolean ? 1 : type.size * 8 - (is_signed ? 1 : 0);
  const __int128 limit = static_cast<__int128>(1) << std::min<std::size_t>(bits, 126);
  if (value >= limit || value < (is_signed ? -limit : 0)) return false;
  std::memcpy(to, &value, std::min(type.size, sizeof value));
  return true;
}

}  // namespace

bool is_floating(const Type& type) {
  return type.kind == Kind::floating || type.kind == Kind::bfloat16;
}

bool is_number(const Type& type) {
  return type.kind == Kind::signed_integer || type.kind == Kind::unsigned_integer ||
         type.kind == Kind::boolean || is_floating(type);
}

bool store_number(std::byte* to, const Type& type, std::int64_t value) {
  return is_floating(type) ? store_floating(to, type, value) : store_integer(to, type, value);
}

bool store_number(std::byte* to, const Type& type, std::uint64_t value) {
  return is_floating(type) ? store_floating(to, type, value) : store_integer(to, type, value);
}

bool store_number(std::byte* to, const Type& type, double value) {
  if (is_floating(type)) return store_floating(to, type, value);
  return std::abs(value) < 0x1p126 && value == std::trunc(value) &&
         store_integer(to, type, static_cast<__int128>(value));
}

std::string format_number(const std::byte* from, const Type& type) {
  unsigned __int128 bits = 0;
  std::memcpy(&bits, from, std::min(type.size, sizeof bits));
  const auto low = static_cast<std::uint64_t>(bits);
  const auto as_float = [](std::uint32_t word) { return std::bit_cast<float>(word); };
  if (type.kind == Kind::boolean) return fmt::to_string(low != 0);
  if (type.kind == Kind::unsigned_integer) return fmt::to_string(bits);
  if (type.kind == Kind::signed_integer) {
    const std::size_t unused = 8 * (sizeof bits - type.size);
    return fmt::to_string(static_cast<__int128>(bits << unused) >> unused);
  }
  if (type.kind == Kind::bfloat16) return fmt::to_string(as_float(low << 16));
  if (type.size == 8) return fmt::to_string(std::bit_cast<double>(low));
  if (type.size == 4) return fmt::to_string(as_float(low));
  // A half's fields, moved to a float's places, give its value over 2^112.
  const std::uint32_t moved = (low & 0x8000) << 16 | (low & 0x7fff) << 13;
  const bool is_finite = (low & 0x7c00) != 0x7c00;
  return fmt::to_string(is_finite ? as_float(moved) * 0x1p112F : as_float(moved | 0x7f800000));
}

}  // namespace lanewise::core
