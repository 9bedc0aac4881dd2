#pragma once

// OpenBLAS and its LAPACK, through the Fortran interface, which is column-major and the same for
// all four types. The library is large, so it is loaded on first use. Each call uses one thread.

#include <complex>
#include <string>

#include "lanewise/export.h"
#include "support/literal.h"

namespace lanewise::cpu {

// Throws a DeviceError if the library cannot be loaded.
LANEWISE_API void* find_in_openblas(const std::string& name);

template <class T>
inline constexpr char blas_letter = std::is_same_v<T, float>                 ? 's'
                                    : std::is_same_v<T, double>              ? 'd'
                                    : std::is_same_v<T, std::complex<float>> ? 'c'
                                                                             : 'z';

// Calls a routine, in whose name '?' stands for the letter of T. Numbers go by reference, so their
// types must be the routine's own.
template <Literal name, class T, class Result = void, class... Arguments>
Result blas(const Arguments&... arguments) {
  static_assert(!(std::is_same_v<Arguments, long> || ...), "the routines take int");
  static void* const routine = [] {
    std::string text = name.text;
    std::ranges::replace(text, '?', blas_letter<T>);
    return find_in_openblas(text + "_");
  }();
  const auto reference = []<class A>(const A& argument) -> const void* {
    if constexpr (std::is_pointer_v<A>) {
      return argument;
    } else {
      return &argument;
    }
  };
  return reinterpret_cast<Result (*)(decltype(reference(arguments))...)>(routine)(
      reference(arguments)...);
}

}  // namespace lanewise::cpu
