// Skipping n steps of a generator that is linear over GF(2) takes x^n modulo its characteristic
// polynomial. device_headers/lanewise/random/xorwow.h applies the result.

#include "frontend/embed/xorwow_jumps.h"

#include <fmt/format.h>

#include <array>
#include <bitset>
#include <cstdint>

namespace lanewise::frontend {
namespace {

constexpr int degree = 160;
using Polynomial = std::bitset<degree + 1>;

// Berlekamp and Massey's algorithm, on the lowest bit of each of the generator's numbers.
Polynomial characteristic_polynomial() {
  std::array<std::uint32_t, 5> state{1};
  Polynomial history;  // the latest bit first
  Polynomial recurrence = 1;
  Polynomial correction = 1;
  for (int count = 0, length = 0; count < 2 * degree; ++count) {
    const std::uint32_t mixed = state[0] ^ state[0] >> 2;
    state = {state[1], state[2], state[3], state[4], state[4] ^ state[4] << 4 ^ mixed ^ mixed << 1};
    history = history << 1 | Polynomial(state[4] & 1);
    correction <<= 1;
    if ((history & recurrence).count() % 2 == 0) continue;
    const Polynomial before = recurrence;
    recurrence ^= correction;
    if (2 * length > count) continue;
    length = count + 1 - length;
    correction = before;
  }
  Polynomial reversed;
  for (int term = 0; term <= degree; ++term) reversed[term] = recurrence[degree - term];
  return reversed;
}

Polynomial multiply(const Polynomial& a, const Polynomial& b) {
  static const Polynomial modulus = characteristic_polynomial();
  Polynomial product;
  for (int term = degree - 1; term >= 0; --term) {
    product <<= 1;
    if (product[degree]) product ^= modulus;
    if (a[term]) product ^= b;
  }
  return product;
}

// `unit` to the power of each hexadecimal digit, in each of a distance's 16 places.
std::string table(std::string_view name, Polynomial unit) {
  std::string text = fmt::format("static __device__ const unsigned {}[16][16][5] = {{\n", name);
  for (int place = 0; place < 16; ++place) {
    Polynomial power = 1;
    for (int digit = 0; digit < 16; ++digit) {
      for (int word = 0; word < degree / 32; ++word) {
        text += fmt::format("{:#x},", (power >> (32 * word) & Polynomial(~0U)).to_ulong());
      }
      text += '\n';
      power = multiply(power, unit);
    }
    unit = power;
  }
  return text + "};\n";
}

}  // namespace

std::string xorwow_jumps_header() {
  const Polynomial step = 2;
  Polynomial subsequence = step;
  for (int doubling = 0; doubling < 67; ++doubling) {
    subsequence = multiply(subsequence, subsequence);
  }
  return fmt::format("#pragma once\nnamespace __lanewise {{\n{}{}}}\n",
                     table("xorwow_jumps_by_steps", step),
                     table("xorwow_jumps_by_subsequences", subsequence));
}

}  // namespace lanewise::frontend
