#include "client/compiler_process.h"
#include "raw/capture.h"
#include "runtime/call.h"
#include "support/shared_library.h"

using namespace lanewise;
using namespace lanewise::runtime;

namespace {

unsigned checked_flags(unsigned flags) {
  require((flags & ~cudaDeviceMask) == 0);
  return flags;
}

}  // namespace

cudaError_t cudaRuntimeGetVersion(int* version) {
  return call([&] { at(version) = CUDART_VERSION; });
}

cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }

cudaError_t cudaGetDeviceCount(int* count) {
  return call([&] {
    at(count) = 0;
    *count = static_cast<int>(raw::Device::all().size());
  });
}

cudaError_t cudaGetDevice(int* device) {
  return call([&] { at(device) = chosen_device().ordinal; });
}

cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
  return call([&] {
    raw::Device& chosen = raw::Device::at(device);
    if (flags != 0) chosen.flags = checked_flags(device_flags);
  });
}

cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* wanted) {
  return call([&] {
    const auto suits = [&, capability =
                               at(wanted).major * 10 + wanted->minor](const raw::Device* each) {
      return each->properties().compute_capability >= capability &&
             each->properties().memory_bytes >= wanted->totalGlobalMem;
    };
    at(device) = (*std::ranges::max_element(raw::Device::all(), {}, suits))->ordinal;
  });
}

// The flags say how the host waits, and all memory of the host is mapped.
cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return call([&] { chosen_device().flags = checked_flags(flags); });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return call([&] { at(flags) = chosen_device().flags | cudaDeviceMapHost; });
}

cudaError_t cudaDeviceSynchronize() {
  return call([] {
    raw::Capture::forbid_waiting(current_device());
    current_device().synchronize();
  });
}

cudaError_t cudaDeviceReset() {
  const cudaError_t error = call([] { chosen_device().reset(); });
  if (error == cudaSuccess) cudaGetLastError();
  return error;
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return call([&] { at(value) = current_device().limit(limit); });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return call([&] { current_device().set_limit(limit, value); });
}

// CUDA treats these two as wishes, and so do we.
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return call([&] {
    require(preference <= cudaFuncCachePreferEqual);
    current_device().cache_preference = preference;
  });
}

cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig banks) {
  return call([&] {
    current_device();
    require(banks <= cudaSharedMemBankSizeEightByte);
  });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return call([&] {
    at(preference) = static_cast<cudaFuncCache>(current_device().cache_preference.load());
  });
}

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* banks) {
  return call([&] { at(banks) = cudaSharedMemBankSizeFourByte; });
}

cudaError_t cudaCtxResetPersistingL2Cache() {
  return call([] {
    if (backend::Services* services = current_device().services) services->reset_persisting_cache();
  });
}

cudaError_t cudaDeviceCanAccessPeer(int* can_access, int device, int peer) {
  return call([&] { at(can_access) = raw::Device::at(device).can_reach(raw::Device::at(peer)); });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return call([&] {
    require(flags == 0);
    current_device().set_peer_access(raw::Device::at(peer), true);
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return call([&] { current_device().set_peer_access(raw::Device::at(peer), false); });
}

cudaError_t cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr attribute, int device,
                                      int peer) {
  return call([&] {
    require(device != peer, Status::invalid_device);
    const raw::Device& own = raw::Device::at(device);
    const bool can_reach = own.can_reach(raw::Device::at(peer));
    require(attribute >= cudaDevP2PAttrPerformanceRank &&
            attribute <= cudaDevP2PAttrCudaArrayAccessSupported);
    at(value) = attribute == cudaDevP2PAttrAccessSupported
                    ? can_reach
                    : attribute != cudaDevP2PAttrPerformanceRank && !own.services;
  });
}

// As with NVIDIA's runtime, these do nothing where no profiler listens.
cudaError_t cudaProfilerStart() { return call(current_device); }
cudaError_t cudaProfilerStop() { return call(current_device); }

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                             unsigned long long flags,
                                             cudaDriverEntryPointQueryResult* result) {
  return call([&] {
    const SharedLibrary driver(protocol::private_folder() / "cuda/lib64/liblanewise_cuda.so");
    cudaError_t (*const find)(const char*, void**, unsigned, unsigned long long, void*) =
        driver["cuGetProcAddress"];
    const bool is_per_thread = flags == cudaEnableDefault && is_default_per_thread;
    check(find(name, function, version, is_per_thread ? cudaEnablePerThreadDefaultStream : flags,
               result));
  });
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* result) {
  return cudaGetDriverEntryPointByVersion(name, function, CUDART_VERSION, flags, result);
}

cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
cudaError_t cudaThreadExit() { return cudaDeviceReset(); }
cudaError_t cudaThreadGetLimit(size_t* value, cudaLimit limit) {
  return cudaDeviceGetLimit(value, limit);
}
cudaError_t cudaThreadSetLimit(cudaLimit limit, size_t value) {
  return cudaDeviceSetLimit(limit, value);
}
cudaError_t cudaThreadGetCacheConfig(cudaFuncCache* preference) {
  return cudaDeviceGetCacheConfig(preference);
}
cudaError_t cudaThreadSetCacheConfig(cudaFuncCache preference) {
  return cudaDeviceSetCacheConfig(preference);
}
