// What a device says of itself.

#include <fmt/format.h>

#include <climits>
#include <cstring>

#include "raw/function.h"
#include "runtime/call.h"

using namespace lanewise;
using namespace lanewise::runtime;

namespace {

// A GPU may have these, but this runtime has no calls for them.
constexpr std::array lacking{cudaDevAttrClusterLaunch,
                             cudaDevAttrCooperativeMultiDeviceLaunch,
                             cudaDevAttrIpcEventSupport,
                             cudaDevAttrMemoryPoolSupportedHandleTypes,
                             cudaDevAttrSparseCudaArraySupported,
                             cudaDevAttrDeferredMappingCudaArraySupported,
                             cudaDevAttrTimelineSemaphoreInteropSupported,
                             cudaDevAttrMaxTexture1DMipmappedWidth,
                             cudaDevAttrMaxTexture2DMipmappedWidth,
                             cudaDevAttrMaxTexture2DMipmappedHeight};

bool exists(cudaDeviceAttr attribute) {
#define LANEWISE_NUMBER(name, number) number,
  constexpr std::array numbers{__LW_DEVICE_ATTRIBUTES(LANEWISE_NUMBER)};
#undef LANEWISE_NUMBER
  return std::ranges::count(numbers, attribute) != 0;
}

// The CPU keeps to the limits of the GPUs of its compute capability, so that programs move freely.
// Its clock rates and its bus are nominal: programs divide by them.
int cpu_attribute(const raw::Device& device, cudaDeviceAttr attribute) {
  const DeviceProperties& cpu = device.properties();
  const auto narrow = [](auto value) { return static_cast<int>(std::min<size_t>(value, INT_MAX)); };
  // clang-format off
  switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor: return cpu.compute_capability / 10;
    case cudaDevAttrComputeCapabilityMinor: return cpu.compute_capability % 10;
    case cudaDevAttrMultiProcessorCount: return cpu.processors;
    case cudaDevAttrWarpSize: return cpu.warp_size;
    case cudaDevAttrL2CacheSize: return narrow(cpu.cache_bytes);
    case cudaDevAttrPciBusId: return device.ordinal;
    case cudaDevAttrMaxThreadsPerBlock: return cpu.max_threads_per_block;
    case cudaDevAttrMaxBlockDimX: return narrow(cpu.max_block.x);
    case cudaDevAttrMaxBlockDimY: return narrow(cpu.max_block.y);
    case cudaDevAttrMaxBlockDimZ: return narrow(cpu.max_block.z);
    case cudaDevAttrMaxGridDimX: return narrow(cpu.max_grid.x);
    case cudaDevAttrMaxGridDimY: return narrow(cpu.max_grid.y);
    case cudaDevAttrMaxGridDimZ: return narrow(cpu.max_grid.z);
    case cudaDevAttrMaxSharedMemoryPerBlock: return raw::default_shared_bytes;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin:
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return narrow(cpu.max_shared_bytes);
    case cudaDevAttrMaxThreadsPerMultiProcessor: return raw::cpu_resident_threads;
    case cudaDevAttrMaxBlocksPerMultiprocessor: return raw::cpu_resident_blocks;
    case cudaDevAttrClockRate: return 1'000'000;
    case cudaDevAttrMemoryClockRate: return 1'600'000;
    case cudaDevAttrGlobalMemoryBusWidth: return 128;
    case cudaDevAttrMaxPitch: return INT_MAX;
    case cudaDevAttrTextureAlignment: case cudaDevAttrSurfaceAlignment: return 256;
    case cudaDevAttrTexturePitchAlignment: return 32;
    case cudaDevAttrSingleToDoublePrecisionPerfRatio: case cudaDevAttrAsyncEngineCount: return 2;
    case cudaDevAttrNumaId: case cudaDevAttrHostNumaId: return -1;
    case cudaDevAttrMaxTexture1DLinearWidth: return 1 << 28;
    case cudaDevAttrMaxTexture2DLinearHeight: return 65000;
    case cudaDevAttrMaxTexture2DLinearPitch: return (1 << 21) - 32;
    case cudaDevAttrMaxTextureCubemapLayeredLayers:
    case cudaDevAttrMaxSurfaceCubemapLayeredLayers: return 2046;
    case cudaDevAttrMaxTexture1DLayeredLayers: case cudaDevAttrMaxTexture2DLayeredLayers:
    case cudaDevAttrMaxSurface1DLayeredLayers: case cudaDevAttrMaxSurface2DLayeredLayers:
      return 2048;
    case cudaDevAttrMaxTexture3DWidth: case cudaDevAttrMaxTexture3DHeight:
    case cudaDevAttrMaxTexture3DDepth: case cudaDevAttrMaxTexture3DWidthAlt:
    case cudaDevAttrMaxTexture3DHeightAlt: case cudaDevAttrMaxTexture3DDepthAlt:
    case cudaDevAttrMaxSurface3DWidth: case cudaDevAttrMaxSurface3DHeight:
    case cudaDevAttrMaxSurface3DDepth:
      return 16384;
    case cudaDevAttrMaxTexture1DLayeredWidth: case cudaDevAttrMaxTexture2DLayeredWidth:
    case cudaDevAttrMaxTexture2DLayeredHeight: case cudaDevAttrMaxTexture2DGatherWidth:
    case cudaDevAttrMaxTexture2DGatherHeight: case cudaDevAttrMaxTextureCubemapWidth:
    case cudaDevAttrMaxTextureCubemapLayeredWidth: case cudaDevAttrMaxSurface1DWidth:
    case cudaDevAttrMaxSurface1DLayeredWidth: case cudaDevAttrMaxSurface2DLayeredWidth:
    case cudaDevAttrMaxSurface2DLayeredHeight: case cudaDevAttrMaxSurfaceCubemapWidth:
    case cudaDevAttrMaxSurfaceCubemapLayeredWidth:
      return 32768;
    case cudaDevAttrTotalConstantMemory: case cudaDevAttrMaxRegistersPerBlock:
    case cudaDevAttrMaxRegistersPerMultiprocessor: case cudaDevAttrMaxTexture2DHeight:
    case cudaDevAttrMaxSurface2DHeight:
      return 65536;
    case cudaDevAttrMaxTexture1DWidth: case cudaDevAttrMaxTexture2DWidth:
    case cudaDevAttrMaxTexture2DLinearWidth: case cudaDevAttrMaxSurface2DWidth:
      return 131072;
    case cudaDevAttrGpuOverlap: case cudaDevAttrCanMapHostMemory: case cudaDevAttrConcurrentKernels:
    case cudaDevAttrUnifiedAddressing: case cudaDevAttrGlobalL1CacheSupported:
    case cudaDevAttrLocalL1CacheSupported: case cudaDevAttrManagedMemory:
    case cudaDevAttrHostNativeAtomicSupported: case cudaDevAttrConcurrentManagedAccess:
    case cudaDevAttrComputePreemptionSupported: case cudaDevAttrCanUseHostPointerForRegisteredMem:
    case cudaDevAttrCooperativeLaunch: case cudaDevAttrHostRegisterSupported:
    case cudaDevAttrHostRegisterReadOnlySupported: case cudaDevAttrMemoryPoolsSupported:
    case cudaDevAttrDirectManagedMemAccessFromHost: case cudaDevAttrMemSyncDomainCount:
    case cudaDevAttrStreamPrioritiesSupported:
      return 1;
    default: return 0;
  }
  // clang-format on
}

int attribute_of(const raw::Device& device, cudaDeviceAttr attribute) {
  require(exists(attribute));
  if (std::ranges::count(lacking, attribute) != 0) return 0;
  if (!device.services) return cpu_attribute(device, attribute);
  try {
    return device.services->attribute(attribute);
  } catch (const DeviceError&) {
    return 0;  // the driver is older than the attribute
  }
}

void fill_in(cudaDeviceProp& to, const raw::Device& device) {
  to = {};
  device.properties().name.copy(to.name, sizeof to.name - 1);
  to.totalGlobalMem = device.properties().memory_bytes;
  if (device.services) {
    std::ranges::copy(device.services->uuid(), to.uuid.bytes);
  } else {
    fmt::format_to_n(to.uuid.bytes, sizeof to.uuid.bytes, "lanewise-cpu-{}", device.ordinal);
  }
  // clang-format off
#define LANEWISE_READ(field, name) to.field = attribute_of(device, cudaDevAttr##name);
#define LANEWISE_READ_2(field, name, first, second) \
  LANEWISE_READ(field[0], name##first) LANEWISE_READ(field[1], name##second)
#define LANEWISE_READ_3(field, name, first, second, third) \
  LANEWISE_READ_2(field, name, first, second) LANEWISE_READ(field[2], name##third)
#define LANEWISE_READ_IMAGES(Kind) \
  LANEWISE_READ(max##Kind##1D, Max##Kind##1DWidth) \
  LANEWISE_READ_2(max##Kind##2D, Max##Kind##2D, Width, Height) \
  LANEWISE_READ_3(max##Kind##3D, Max##Kind##3D, Width, Height, Depth) \
  LANEWISE_READ_2(max##Kind##1DLayered, Max##Kind##1DLayered, Width, Layers) \
  LANEWISE_READ_3(max##Kind##2DLayered, Max##Kind##2DLayered, Width, Height, Layers) \
  LANEWISE_READ(max##Kind##Cubemap, Max##Kind##CubemapWidth) \
  LANEWISE_READ_2(max##Kind##CubemapLayered, Max##Kind##CubemapLayered, Width, Layers)
  LANEWISE_READ_IMAGES(Texture)
  LANEWISE_READ_IMAGES(Surface)
  LANEWISE_READ_3(maxThreadsDim, MaxBlockDim, X, Y, Z)
  LANEWISE_READ_3(maxGridSize, MaxGridDim, X, Y, Z)
  LANEWISE_READ_3(maxTexture2DLinear, MaxTexture2DLinear, Width, Height, Pitch)
  LANEWISE_READ_2(maxTexture2DGather, MaxTexture2DGather, Width, Height)
  LANEWISE_READ_3(maxTexture3DAlt, MaxTexture3D, WidthAlt, HeightAlt, DepthAlt)
  LANEWISE_READ(sharedMemPerBlock, MaxSharedMemoryPerBlock)
  LANEWISE_READ(regsPerBlock, MaxRegistersPerBlock)
  LANEWISE_READ(warpSize, WarpSize)
  LANEWISE_READ(memPitch, MaxPitch)
  LANEWISE_READ(maxThreadsPerBlock, MaxThreadsPerBlock)
  LANEWISE_READ(totalConstMem, TotalConstantMemory)
  LANEWISE_READ(major, ComputeCapabilityMajor)
  LANEWISE_READ(minor, ComputeCapabilityMinor)
  LANEWISE_READ(textureAlignment, TextureAlignment)
  LANEWISE_READ(texturePitchAlignment, TexturePitchAlignment)
  LANEWISE_READ(multiProcessorCount, MultiProcessorCount)
  LANEWISE_READ(integrated, Integrated)
  LANEWISE_READ(canMapHostMemory, CanMapHostMemory)
  LANEWISE_READ(surfaceAlignment, SurfaceAlignment)
  LANEWISE_READ(concurrentKernels, ConcurrentKernels)
  LANEWISE_READ(ECCEnabled, EccEnabled)
  LANEWISE_READ(pciBusID, PciBusId)
  LANEWISE_READ(pciDeviceID, PciDeviceId)
  LANEWISE_READ(pciDomainID, PciDomainId)
  LANEWISE_READ(tccDriver, TccDriver)
  LANEWISE_READ(asyncEngineCount, AsyncEngineCount)
  LANEWISE_READ(unifiedAddressing, UnifiedAddressing)
  LANEWISE_READ(memoryBusWidth, GlobalMemoryBusWidth)
  LANEWISE_READ(l2CacheSize, L2CacheSize)
  LANEWISE_READ(persistingL2CacheMaxSize, MaxPersistingL2CacheSize)
  LANEWISE_READ(maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor)
  LANEWISE_READ(streamPrioritiesSupported, StreamPrioritiesSupported)
  LANEWISE_READ(globalL1CacheSupported, GlobalL1CacheSupported)
  LANEWISE_READ(localL1CacheSupported, LocalL1CacheSupported)
  LANEWISE_READ(sharedMemPerMultiprocessor, MaxSharedMemoryPerMultiprocessor)
  LANEWISE_READ(regsPerMultiprocessor, MaxRegistersPerMultiprocessor)
  LANEWISE_READ(managedMemory, ManagedMemory)
  LANEWISE_READ(isMultiGpuBoard, IsMultiGpuBoard)
  LANEWISE_READ(multiGpuBoardGroupID, MultiGpuBoardGroupID)
  LANEWISE_READ(hostNativeAtomicSupported, HostNativeAtomicSupported)
  LANEWISE_READ(pageableMemoryAccess, PageableMemoryAccess)
  LANEWISE_READ(concurrentManagedAccess, ConcurrentManagedAccess)
  LANEWISE_READ(computePreemptionSupported, ComputePreemptionSupported)
  LANEWISE_READ(canUseHostPointerForRegisteredMem, CanUseHostPointerForRegisteredMem)
  LANEWISE_READ(cooperativeLaunch, CooperativeLaunch)
  LANEWISE_READ(sharedMemPerBlockOptin, MaxSharedMemoryPerBlockOptin)
  LANEWISE_READ(pageableMemoryAccessUsesHostPageTables, PageableMemoryAccessUsesHostPageTables)
  LANEWISE_READ(directManagedMemAccessFromHost, DirectManagedMemAccessFromHost)
  LANEWISE_READ(maxBlocksPerMultiProcessor, MaxBlocksPerMultiprocessor)
  LANEWISE_READ(accessPolicyMaxWindowSize, MaxAccessPolicyWindowSize)
  LANEWISE_READ(reservedSharedMemPerBlock, ReservedSharedMemoryPerBlock)
  LANEWISE_READ(hostRegisterSupported, HostRegisterSupported)
  LANEWISE_READ(hostRegisterReadOnlySupported, HostRegisterReadOnlySupported)
  LANEWISE_READ(memoryPoolsSupported, MemoryPoolsSupported)
  LANEWISE_READ(gpuDirectRDMASupported, GPUDirectRDMASupported)
  LANEWISE_READ(gpuDirectRDMAFlushWritesOptions, GPUDirectRDMAFlushWritesOptions)
  LANEWISE_READ(gpuDirectRDMAWritesOrdering, GPUDirectRDMAWritesOrdering)
  LANEWISE_READ(deviceNumaConfig, NumaConfig)
  LANEWISE_READ(deviceNumaId, NumaId)
  LANEWISE_READ(mpsEnabled, MpsEnabled)
  LANEWISE_READ(hostNumaId, HostNumaId)
  LANEWISE_READ(gpuPciDeviceID, GpuPciDeviceId)
  LANEWISE_READ(gpuPciSubsystemID, GpuPciSubsystemId)
  LANEWISE_READ(clockRate, ClockRate)
  LANEWISE_READ(memoryClockRate, MemoryClockRate)
  LANEWISE_READ(computeMode, ComputeMode)
  LANEWISE_READ(deviceOverlap, GpuOverlap)
  LANEWISE_READ(kernelExecTimeoutEnabled, KernelExecTimeout)
  LANEWISE_READ(maxTexture1DLinear, MaxTexture1DLinearWidth)
  LANEWISE_READ(singleToDoublePrecisionPerfRatio, SingleToDoublePrecisionPerfRatio)
  // clang-format on
}

}  // namespace

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return call([&] { at(value) = attribute_of(raw::Device::at(device), attribute); });
}

// A GPU takes milliseconds to give its clock rates, and programs ask before each launch.
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return call([&] {
    static auto& mutex = *new std::mutex;
    static auto& known = *new std::map<int, cudaDeviceProp>;
    const raw::Device& asked = raw::Device::at(device);
    const std::scoped_lock lock(mutex);
    if (!known.contains(device)) fill_in(known[device], asked);
    at(properties) = known.at(device);
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int size, int device) {
  return call([&] {
    require(text && size > 0);
    const auto get = [&](cudaDeviceAttr part) {
      return attribute_of(raw::Device::at(device), part);
    };
    *fmt::format_to_n(text, size - 1, "{:04X}:{:02X}:{:02X}.0", get(cudaDevAttrPciDomainId),
                      get(cudaDevAttrPciBusId), get(cudaDevAttrPciDeviceId))
         .out = '\0';
  });
}

cudaError_t cudaDeviceGetByPCIBusId(int* device, const char* text) {
  return call([&] {
    std::array<unsigned long, 3> wanted{};  // the domain may be left out
    const auto colons = std::ranges::count(std::string_view(&at(text)), ':');
    require(colons == 1 || colons == 2);
    for (unsigned long& part : std::span(wanted).last(colons + 1)) {
      char* end = nullptr;
      part = std::strtoul(text, &end, 16);
      require(end != text);
      text = end + (*end == ':');
    }
    const auto found = std::ranges::find(raw::Device::all(), wanted, [](raw::Device* each) {
      const auto get = [&](cudaDeviceAttr part) -> unsigned long {
        return attribute_of(*each, part);
      };
      return std::array{get(cudaDevAttrPciDomainId), get(cudaDevAttrPciBusId),
                        get(cudaDevAttrPciDeviceId)};
    });
    require(found != raw::Device::all().end(), Status::invalid_device);
    at(device) = (*found)->ordinal;
  });
}
