// `tensor.type()` has is_cuda() but no is_cpu(), so here the one is read as the other.
#pragma once
#pragma GCC system_header

#include <ATen/core/DeprecatedTypePropertiesRegistry.h>
#include <ATen/core/Generator.h>
#include <c10/core/Storage.h>
#include <c10/core/TensorOptions.h>

// clang-format off
#pragma push_macro("is_cuda")
#pragma push_macro("kCUDA")
#define is_cuda is_cpu
#define kCUDA kCPU
#include_next <ATen/core/DeprecatedTypeProperties.h>
#pragma pop_macro("is_cuda")
#pragma pop_macro("kCUDA")
// clang-format on

// Many extensions give `tensor.type()` to the AT_DISPATCH macros, which took it until PyTorch 2.6.
namespace detail {
template <class = void>
at::ScalarType scalar_type(const at::DeprecatedTypeProperties& type) {
  return type.scalarType();
}
}  // namespace detail
