// What CCCL expects of the toolkit. The build includes this at the start of CCCL's configuration:
// see src/compiler/frontend/embed/cccl.cpp.
#pragma once

enum cudaSharedMemConfig {
  cudaSharedMemBankSizeDefault,
  cudaSharedMemBankSizeFourByte,
  cudaSharedMemBankSizeEightByte
};
enum cudaAccessProperty {
  cudaAccessPropertyNormal,
  cudaAccessPropertyStreaming,
  cudaAccessPropertyPersisting
};

#define _CCCL_NVTX_RANGE_SCOPE(name)
#define _CCCL_NVTX_RANGE_SCOPE_IF(condition, name)

// Every block is a cluster of its own.
__LW_DEVICE unsigned __isClusterShared(const void* address) { return __isShared(address); }

// Hints that only concern speed are dropped.
__LW_DEVICE void* __nv_associate_access_property(const void* address, unsigned long long) {
  return const_cast<void*>(address);
}

namespace __lanewise {

// CCCL reads and writes the bits of a 16-bit float as its member __x.
template <class T>
struct bits_of {
  unsigned short __x = 0;

  bits_of() = default;
  __LW_ANYWHERE constexpr bits_of(T x) : __x(__builtin_bit_cast(unsigned short, x)) {}
  __LW_ANYWHERE constexpr operator T() const { return __builtin_bit_cast(T, __x); }
};

}  // namespace __lanewise
