#pragma once

// Defines CUDA's functions by templates, without writing out their parameters again.

#include <type_traits>

// The loader asks a resolver for the function, whose declaration gives the template its parameters.
#define LANEWISE_DEFINE_AS(name, model, ...)                           \
  extern "C" decltype(&model) resolve_##name() { return __VA_ARGS__; } \
  extern "C" [[gnu::visibility("default"), gnu::ifunc("resolve_" #name)]] decltype(model) name;
#define LANEWISE_DEFINE(name, ...) LANEWISE_DEFINE_AS(name, name, __VA_ARGS__)

namespace lanewise::front {

// Calls a function whose parameters mean the same as the arguments, but have other types.
template <class Result, class... Parameters, class... Arguments>
Result call_converted(Result (*function)(Parameters...), Arguments&&... arguments) {
  const auto convert = []<class To>(std::type_identity<To>, auto&& from) -> To {
    if constexpr (requires { static_cast<To>(from); }) {
      return static_cast<To>(from);
    } else {
      return reinterpret_cast<To>(from);
    }
  };
  return function(convert(std::type_identity<std::remove_cvref_t<Parameters>>(), arguments)...);
}

}  // namespace lanewise::front
