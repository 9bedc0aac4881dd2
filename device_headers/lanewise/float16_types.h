// The structs of a 16-bit format. See float16.h.

#include <lanewise/narrowing.h>

struct alignas(2) __LW_SCALAR_RAW {
  unsigned short x;
};

struct alignas(4) __LW_PAIR_RAW {
  unsigned short x, y;
};

struct __LW_SCALAR {
#if defined(__CUDA_ARCH__) || defined(__LW_JIT)
  __LW_NATIVE __value;
#else
  // The integer makes the host pass it in the register that float16_host.h does.
  union {
    __LW_NATIVE __value;
    unsigned short __as_integer;
  };
#endif

  // CCCL reads and writes the bits by this name.
  __declspec(property(get = __bits, put = __set_bits)) unsigned short __x;
  __LW_ANYWHERE constexpr unsigned short __bits() const {
    return __builtin_bit_cast(unsigned short, __value);
  }
  __LW_ANYWHERE constexpr void __set_bits(unsigned short bits) {
    __value = __builtin_bit_cast(__LW_NATIVE, bits);
  }

  __LW_SCALAR() = default;
  __LW_ANYWHERE constexpr __LW_SCALAR(__LW_NATIVE value) : __value(value) {}
  __LW_ANYWHERE constexpr __LW_SCALAR(const __LW_SCALAR_RAW& raw)
      : __value(__builtin_bit_cast(__LW_NATIVE, raw.x)) {}
  __LW_ANYWHERE operator __LW_SCALAR_RAW() const {
    return {__builtin_bit_cast(unsigned short, __value)};
  }

  // Templates, so that volatile values can be copied and the struct is still trivially copyable.
  template <class = void>
  __LW_ANYWHERE __LW_SCALAR(const volatile __LW_SCALAR& other) : __value(other.__value) {}
  template <class = void>
  __LW_ANYWHERE void operator=(__LW_SCALAR other) volatile {
    __value = other.__value;
  }

#ifdef __LW_WITH_CONVERSIONS
  template <class T, __lanewise::if_numbers<int, T> = 0>
  __LW_ANYWHERE constexpr __LW_SCALAR(T x) : __value(__lanewise::narrow<__LW_NATIVE>(x)) {}
  // From the other 16-bit format.
  template <class T, class = decltype(T::__value),
            class = typename __lanewise::enable_if<!__is_same(T, __LW_SCALAR), T>::type>
  __LW_ANYWHERE explicit __LW_SCALAR(T other) : __value(__LW_NATIVE(float(other.__value))) {}
  __LW_ANYWHERE constexpr operator float() const { return float(__value); }
  template <class T, __lanewise::if_numbers<int, T> = 0,
            typename __lanewise::enable_if<__lanewise::is_short_integer<T>, int>::type = 0>
  __LW_ANYWHERE operator T() const {
    return __lanewise::clamp_to<T>(float(__value));
  }
#endif
};

struct alignas(4) __LW_PAIR {
  using __Vector = __lanewise::vector<__LW_NATIVE, 2>;

  __LW_SCALAR x, y;

  __LW_PAIR() = default;
  __LW_ANYWHERE constexpr __LW_PAIR(const __LW_SCALAR& x, const __LW_SCALAR& y) : x(x), y(y) {}
  __LW_ANYWHERE __LW_PAIR(const __LW_PAIR_RAW& raw)
      : __LW_PAIR(__builtin_bit_cast(__LW_PAIR, raw)) {}
  __LW_ANYWHERE operator __LW_PAIR_RAW() const { return __builtin_bit_cast(__LW_PAIR_RAW, *this); }

  // Arithmetic goes through a vector, which the GPU computes in one instruction.
  __LW_ANYWHERE __Vector __both() const { return __builtin_bit_cast(__Vector, *this); }
  __LW_ANYWHERE static __LW_PAIR __of(__Vector both) { return __builtin_bit_cast(__LW_PAIR, both); }
};
