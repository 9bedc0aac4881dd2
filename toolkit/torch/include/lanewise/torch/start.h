// What an extension does as it loads.
#pragma once

#include <c10/core/CPUAllocator.h>
#include <cuda_runtime_api.h>

#include <cstdlib>

extern "C" void lanewiseShareHostMemory();

namespace lanewise_torch {

// `lanewise check` knows the bounds of what the runtime allocates.
class CheckedAllocator final : public c10::Allocator {
 public:
  c10::DataPtr allocate(size_t bytes) override {
    void* data = nullptr;
    TORCH_CHECK(bytes == 0 || cudaMallocManaged(&data, bytes, cudaMemAttachGlobal) == cudaSuccess,
                "cannot allocate ", bytes, " bytes");
    return {data, data, raw_deleter(), c10::Device(c10::kCPU)};
  }

  c10::DeleterFnPtr raw_deleter() const override {
    return [](void* data) { cudaFree(data); };
  }

  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }
};

static const bool has_started = [] {
  // The tensors are in the host's memory, even on a machine with a GPU.
  setenv("LANEWISE_DEVICE", "cpu", 1);
  lanewiseShareHostMemory();
  if (std::getenv("LANEWISE_CHECK")) c10::SetCPUAllocator(new CheckedAllocator, 1);
  return true;
}();

}  // namespace lanewise_torch
