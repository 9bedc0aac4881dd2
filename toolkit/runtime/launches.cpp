#include "runtime/launches.h"

#include "runtime/references.h"
#include "runtime/registration.h"

using namespace lanewise;
using namespace lanewise::runtime;

namespace {

struct Configuration {
  uint3 grid, block;
  size_t shared_bytes;
  void* stream;
};

// A launch's arguments may themselves launch kernels.
thread_local std::array<Configuration, 16> configurations;
thread_local size_t pending = 0;

void launch(const void* kernel, const LaunchConfig& config, void** arguments, cudaStream_t stream) {
  raw::Device& device = current_device();
  raw::Stream& queue = stream_at(stream);
  require(&queue.device == &device, Status::invalid_handle);
  raw::Function& function = function_at(kernel, device);
  if (has_references) [[unlikely]]
    refresh_references();
  if (!queue.is_captured()) return queue.launch(function, config, arguments);
  queue.submit(raw::describe_launch(function, config, arguments), const_cast<void*>(kernel));
}

// The others are hints, or allow an overlap that nothing may depend on.
void apply(const cudaLaunchAttribute& attribute, LaunchConfig& config) {
  const auto& [x, y, z] = attribute.val.clusterDim;
  switch (attribute.id) {
    case cudaLaunchAttributeCooperative:
      config.cooperative = attribute.val.cooperative != 0;
      return;
    case cudaLaunchAttributeClusterDimension:
      if (x > 1 || y > 1 || z > 1) lack("a launch of thread block clusters");
      return;
    case cudaLaunchAttributeProgrammaticEvent:
    case cudaLaunchAttributeLaunchCompletionEvent:
    case cudaLaunchAttributeDeviceUpdatableKernelNode:
      lack("a launch that records an event or that kernels update");
    default:
      return;
  }
}

}  // namespace

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, void* stream) {
  configurations[pending++ % configurations.size()] = {grid, block, shared_bytes, stream};
  return 0;
}

extern "C" [[gnu::visibility("default")]] cudaError_t __cudaPopCallConfiguration(
    dim3* grid, dim3* block, size_t* shared_bytes, void** stream) {
  // Without one, the launch is refused for its empty grid.
  const Configuration last =
      pending == 0 ? Configuration{} : configurations[--pending % configurations.size()];
  *grid = last.grid;
  *block = last.block;
  *shared_bytes = last.shared_bytes;
  *stream = last.stream;
  return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  return call([&] { launch(kernel, configure(grid, block, shared_bytes), arguments, stream); });
}

cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
  return call(
      [&] { launch(kernel, configure(grid, block, shared_bytes, true), arguments, stream); });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel,
                                void** arguments) {
  return call([&] {
    LaunchConfig own = configure(at(config).gridDim, config->blockDim, config->dynamicSmemBytes);
    require(config->attrs || config->numAttrs == 0);
    for (const auto& attribute : std::span(config->attrs, config->numAttrs)) apply(attribute, own);
    launch(kernel, own, arguments, config->stream);
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return call([&] {
    raw::Function& function = function_at(kernel);
    const raw::Function::Resources code = function.resources();
    at(attributes) = {.sharedSizeBytes = code.static_shared_bytes,
                      .localSizeBytes = code.local_bytes,
                      .maxThreadsPerBlock = function.max_threads(),
                      .numRegs = code.registers,
                      .ptxVersion = function.compute_capability,
                      .binaryVersion = function.device.properties().compute_capability,
                      .maxDynamicSharedSizeBytes = static_cast<int>(function.max_shared_bytes()),
                      .preferredShmemCarveout = function.carveout};
  });
}

cudaError_t cudaFuncGetName(const char** name, const void* kernel) {
  return call([&] { at(name) = function_at(kernel).symbol().c_str(); });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  return call([&] {
    raw::Function& function = function_at(kernel);
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
      return function.allow_shared_bytes(value);
    }
    require(attribute >= cudaFuncAttributePreferredSharedMemoryCarveout &&
            attribute < cudaFuncAttributeMax);
    if (attribute != cudaFuncAttributePreferredSharedMemoryCarveout) lack("a thread block cluster");
    require(value >= cudaSharedmemCarveoutDefault && value <= cudaSharedmemCarveoutMaxShared);
    function.carveout = value;
  });
}

// CUDA treats these two as wishes, and so do we.
cudaError_t cudaFuncSetCacheConfig(const void* kernel, cudaFuncCache preference) {
  return call([&] {
    function_at(kernel);
    require(preference <= cudaFuncCachePreferEqual);
  });
}

cudaError_t cudaFuncSetSharedMemConfig(const void* kernel, cudaSharedMemConfig banks) {
  return call([&] {
    function_at(kernel);
    require(banks <= cudaSharedMemBankSizeEightByte);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel,
                                                          int threads, size_t shared_bytes) {
  return call([&] {
    require(threads > 0);
    at(blocks) = function_at(kernel).resident_blocks(threads, shared_bytes);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned /*flags*/) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, shared_bytes);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* shared_bytes, const void* kernel,
                                                      int blocks, int threads) {
  return call([&] {
    raw::Function& function = function_at(kernel);
    require(blocks > 0 && threads > 0 && function.resident_blocks(threads, 0) >= blocks);
    const auto fits = [&](size_t bytes) {
      return function.resident_blocks(threads, bytes) >= blocks;
    };
    const auto sizes = std::views::iota(size_t{0}, function.max_shared_bytes() + 1);
    at(shared_bytes) = *std::ranges::prev(std::ranges::partition_point(sizes, fits));
  });
}

cudaError_t __lanewise_suggest_block(int* grid, int* threads, const void* kernel,
                                     size_t (*shared_bytes)(void*, int), void* data,
                                     int most_threads) {
  return call([&] {
    require(grid && threads && most_threads >= 0);
    const BlockSuggestion best = function_at(kernel).suggest_block(
        [&](int block) { return shared_bytes(data, block); }, most_threads);
    *grid = best.least_grid;
    *threads = best.block;
  });
}
