// A library that goes straight to NVIDIA's driver, as NCCL and cuDNN do.
#include <dlfcn.h>
#include <stddef.h>

int read_on_default_stream(const int* address) {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  int (*copy)(void*, const void*, size_t) = dlsym(driver, "cuMemcpyDtoH_v2");
  int value = -1;
  return copy(&value, address, sizeof value) == 0 ? value : -1;
}
