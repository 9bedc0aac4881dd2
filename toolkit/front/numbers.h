#pragma once

// The types that a cudaDataType names.

#include <library_types.h>

#include <complex>

#include "raw/failure.h"
#include "support/narrow_floats.h"

namespace lanewise::front {

using Complex = std::complex<float>;
using DoubleComplex = std::complex<double>;

template <class T>
using Real = decltype(std::abs(T()));
template <class T>
inline constexpr bool is_complex = std::is_same_v<T, Complex> || std::is_same_v<T, DoubleComplex>;
template <class T>
inline constexpr bool is_narrow = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;
// In which sums of T are kept.
template <class T>
using Wide = std::conditional_t<is_narrow<T>, float, T>;

template <class T>
inline constexpr cudaDataType data_type = std::is_same_v<T, float>           ? CUDA_R_32F
                                          : std::is_same_v<T, double>        ? CUDA_R_64F
                                          : std::is_same_v<T, Complex>       ? CUDA_C_32F
                                          : std::is_same_v<T, DoubleComplex> ? CUDA_C_64F
                                          : std::is_same_v<T, Float16>       ? CUDA_R_16F
                                          : std::is_same_v<T, BFloat16>      ? CUDA_R_16BF
                                          : std::is_same_v<T, std::int8_t>   ? CUDA_R_8I
                                                                             : CUDA_R_32I;

// Calls `use<T>()` for the one of the types that is named.
template <class T, class... Others>
auto with_type(cudaDataType type, const auto& use) {
  if (type == data_type<T>) return use.template operator()<T>();
  if constexpr (sizeof...(Others) != 0) {
    return with_type<Others...>(type, use);
  } else {
    raw::lack("data of type " + std::to_string(type));
  }
}

auto with_floating_type(cudaDataType type, const auto& use) {
  return with_type<float, double, Complex, DoubleComplex, Float16, BFloat16>(type, use);
}

auto with_any_type(cudaDataType type, const auto& use) {
  return with_type<float, double, Complex, DoubleComplex, Float16, BFloat16, std::int8_t,
                   std::int32_t>(type, use);
}

inline std::int64_t size_of(cudaDataType type) {
  return with_any_type(type, []<class T> { return sizeof(T); });
}

template <class T>
T conjugate_if(bool condition, T value) {
  if constexpr (is_complex<T>) {
    return condition ? std::conj(value) : value;
  } else {
    return value;
  }
}

}  // namespace lanewise::front
