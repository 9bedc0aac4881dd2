// The 16-bit formats by their bits, for the host.
#pragma once

#include <lanewise/vector_types.h>

#include <cmath>
#include <type_traits>

namespace __lanewise {

template <int fraction>
struct Float16Bits {
  enum { infinity = 0x8000 - (1 << fraction), least_exponent = 2 - (1 << (14 - fraction)) };

  // To nearest. A carry out of the fraction lands in the exponent.
  static unsigned short narrow(double x) {
    if (x != x) return 0x7fff;
    const double size = std::fmin(std::fabs(x), 1e300);
    const int exponent = std::ilogb(std::fmax(size, std::ldexp(1.0, least_exponent)));
    const long bits = (long(exponent - least_exponent) << fraction) +
                      std::lrint(std::ldexp(size, fraction - exponent));
    return (bits < infinity ? bits : long(infinity)) | (std::signbit(x) ? 0x8000 : 0);
  }

  static float widen(unsigned short bits) {
    const int size = bits & 0x7fff, above_least = (size >> fraction) - (size >> fraction != 0);
    const float finite = std::ldexp(float(size - (above_least << fraction)),
                                    above_least + least_exponent - fraction);
    return std::copysign(size > infinity    ? NAN
                         : size == infinity ? INFINITY
                                            : finite,
                         bits & 0x8000 ? -1.0f : 1.0f);
  }
};

typedef Float16Bits<10> bits_of_half;
typedef Float16Bits<7> bits_of_bfloat16;

}  // namespace __lanewise
