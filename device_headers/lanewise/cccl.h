// What CCCL expects of the toolkit. The build includes this at the start of CCCL's configuration:
// see src/compiler/frontend/embed/cccl.cpp.
#pragma once

#ifdef __LW_JIT
#define _CCCL_NVTX_RANGE_SCOPE(name)
#define _CCCL_NVTX_RANGE_SCOPE_IF(condition, name)
#endif

// Every block is a cluster of its own.
__LW_DEVICE unsigned __isClusterShared(const void* address) { return __isShared(address); }

// Hints that only concern speed are dropped.
__LW_DEVICE void* __nv_associate_access_property(const void* address, unsigned long long) {
  return const_cast<void*>(address);
}
