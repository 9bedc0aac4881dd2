// Clang calls these where host code rounds to bfloat16, and libgcc has them only from GCC 13.

#include <lanewise/float16_bits.h>

#include <bit>
#include <cstdint>

// The result is the low half of a floating-point register.
extern "C" [[gnu::visibility("default")]] float __truncdfbf2(double value) {
  return std::bit_cast<float>(std::uint32_t{__lanewise::bits_of_bfloat16::narrow(value)});
}

extern "C" [[gnu::visibility("default")]] float __truncsfbf2(float value) {
  return __truncdfbf2(value);
}
