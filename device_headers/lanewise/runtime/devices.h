// Devices, their properties and their limits. See api.h.
#pragma once

#define cudaDeviceScheduleAuto 0
#define cudaDeviceScheduleSpin 1
#define cudaDeviceScheduleYield 2
#define cudaDeviceScheduleBlockingSync 4
#define cudaDeviceBlockingSync 4
#define cudaDeviceScheduleMask 7
#define cudaDeviceMapHost 8
#define cudaDeviceLmemResizeToMax 16
#define cudaDeviceSyncMemops 128
#define cudaDeviceMask 255
#define cudaCpuDeviceId (-1)
#define cudaInvalidDeviceId (-2)
#define cudaPeerAccessDefault 0

// As X(the name after cudaDevAttr, the number).
// clang-format off
#define __LW_DEVICE_ATTRIBUTES(X) \
  X(MaxThreadsPerBlock, 1) X(MaxBlockDimX, 2) X(MaxBlockDimY, 3) X(MaxBlockDimZ, 4) \
  X(MaxGridDimX, 5) X(MaxGridDimY, 6) X(MaxGridDimZ, 7) X(MaxSharedMemoryPerBlock, 8) \
  X(TotalConstantMemory, 9) X(WarpSize, 10) X(MaxPitch, 11) X(MaxRegistersPerBlock, 12) \
  X(ClockRate, 13) X(TextureAlignment, 14) X(GpuOverlap, 15) X(MultiProcessorCount, 16) \
  X(KernelExecTimeout, 17) X(Integrated, 18) X(CanMapHostMemory, 19) X(ComputeMode, 20) \
  X(MaxTexture1DWidth, 21) X(MaxTexture2DWidth, 22) X(MaxTexture2DHeight, 23) \
  X(MaxTexture3DWidth, 24) X(MaxTexture3DHeight, 25) X(MaxTexture3DDepth, 26) \
  X(MaxTexture2DLayeredWidth, 27) X(MaxTexture2DLayeredHeight, 28) \
  X(MaxTexture2DLayeredLayers, 29) X(SurfaceAlignment, 30) X(ConcurrentKernels, 31) \
  X(EccEnabled, 32) X(PciBusId, 33) X(PciDeviceId, 34) X(TccDriver, 35) X(MemoryClockRate, 36) \
  X(GlobalMemoryBusWidth, 37) X(L2CacheSize, 38) X(MaxThreadsPerMultiProcessor, 39) \
  X(AsyncEngineCount, 40) X(UnifiedAddressing, 41) X(MaxTexture1DLayeredWidth, 42) \
  X(MaxTexture1DLayeredLayers, 43) X(MaxTexture2DGatherWidth, 45) X(MaxTexture2DGatherHeight, 46) \
  X(MaxTexture3DWidthAlt, 47) X(MaxTexture3DHeightAlt, 48) X(MaxTexture3DDepthAlt, 49) \
  X(PciDomainId, 50) X(TexturePitchAlignment, 51) X(MaxTextureCubemapWidth, 52) \
  X(MaxTextureCubemapLayeredWidth, 53) X(MaxTextureCubemapLayeredLayers, 54) \
  X(MaxSurface1DWidth, 55) X(MaxSurface2DWidth, 56) X(MaxSurface2DHeight, 57) \
  X(MaxSurface3DWidth, 58) X(MaxSurface3DHeight, 59) X(MaxSurface3DDepth, 60) \
  X(MaxSurface1DLayeredWidth, 61) X(MaxSurface1DLayeredLayers, 62) X(MaxSurface2DLayeredWidth, 63) \
  X(MaxSurface2DLayeredHeight, 64) X(MaxSurface2DLayeredLayers, 65) X(MaxSurfaceCubemapWidth, 66) \
  X(MaxSurfaceCubemapLayeredWidth, 67) X(MaxSurfaceCubemapLayeredLayers, 68) \
  X(MaxTexture1DLinearWidth, 69) X(MaxTexture2DLinearWidth, 70) X(MaxTexture2DLinearHeight, 71) \
  X(MaxTexture2DLinearPitch, 72) X(MaxTexture2DMipmappedWidth, 73) \
  X(MaxTexture2DMipmappedHeight, 74) X(ComputeCapabilityMajor, 75) X(ComputeCapabilityMinor, 76) \
  X(MaxTexture1DMipmappedWidth, 77) X(StreamPrioritiesSupported, 78) X(GlobalL1CacheSupported, 79) \
  X(LocalL1CacheSupported, 80) X(MaxSharedMemoryPerMultiprocessor, 81) \
  X(MaxRegistersPerMultiprocessor, 82) X(ManagedMemory, 83) X(IsMultiGpuBoard, 84) \
  X(MultiGpuBoardGroupID, 85) X(HostNativeAtomicSupported, 86) \
  X(SingleToDoublePrecisionPerfRatio, 87) X(PageableMemoryAccess, 88) \
  X(ConcurrentManagedAccess, 89) X(ComputePreemptionSupported, 90) \
  X(CanUseHostPointerForRegisteredMem, 91) X(CooperativeLaunch, 95) \
  X(CooperativeMultiDeviceLaunch, 96) X(MaxSharedMemoryPerBlockOptin, 97) \
  X(CanFlushRemoteWrites, 98) X(HostRegisterSupported, 99) \
  X(PageableMemoryAccessUsesHostPageTables, 100) X(DirectManagedMemAccessFromHost, 101) \
  X(MaxBlocksPerMultiprocessor, 106) X(MaxPersistingL2CacheSize, 108) \
  X(MaxAccessPolicyWindowSize, 109) X(ReservedSharedMemoryPerBlock, 111) \
  X(SparseCudaArraySupported, 112) X(HostRegisterReadOnlySupported, 113) \
  X(TimelineSemaphoreInteropSupported, 114) X(MemoryPoolsSupported, 115) \
  X(GPUDirectRDMASupported, 116) X(GPUDirectRDMAFlushWritesOptions, 117) \
  X(GPUDirectRDMAWritesOrdering, 118) X(MemoryPoolSupportedHandleTypes, 119) X(ClusterLaunch, 120) \
  X(DeferredMappingCudaArraySupported, 121) X(IpcEventSupport, 125) X(MemSyncDomainCount, 126) \
  X(NumaConfig, 130) X(NumaId, 131) X(MpsEnabled, 133) X(HostNumaId, 134) X(GpuPciDeviceId, 139) \
  X(GpuPciSubsystemId, 140) X(HostNumaMemoryPoolsSupported, 142) \
  X(HostNumaMultinodeIpcSupported, 143) X(HostMemoryPoolsSupported, 144)
// clang-format on

#define __LW_ATTRIBUTE(name, number) cudaDevAttr##name = number,
enum cudaDeviceAttr { __LW_DEVICE_ATTRIBUTES(__LW_ATTRIBUTE) cudaDevAttrMax = 148 };
#undef __LW_ATTRIBUTE

enum cudaComputeMode {
  cudaComputeModeDefault,
  cudaComputeModeExclusive,
  cudaComputeModeProhibited,
  cudaComputeModeExclusiveProcess
};
enum cudaLimit {
  cudaLimitStackSize,
  cudaLimitPrintfFifoSize,
  cudaLimitMallocHeapSize,
  cudaLimitDevRuntimeSyncDepth,
  cudaLimitDevRuntimePendingLaunchCount,
  cudaLimitMaxL2FetchGranularity,
  cudaLimitPersistingL2CacheSize
};
enum cudaFuncCache {
  cudaFuncCachePreferNone,
  cudaFuncCachePreferShared,
  cudaFuncCachePreferL1,
  cudaFuncCachePreferEqual
};
enum cudaDeviceP2PAttr {
  cudaDevP2PAttrPerformanceRank = 1,
  cudaDevP2PAttrAccessSupported,
  cudaDevP2PAttrNativeAtomicSupported,
  cudaDevP2PAttrCudaArrayAccessSupported
};

enum cudaFlushGPUDirectRDMAWritesOptions {
  cudaFlushGPUDirectRDMAWritesOptionHost = 1,
  cudaFlushGPUDirectRDMAWritesOptionMemOps
};
enum cudaGPUDirectRDMAWritesOrdering {
  cudaGPUDirectRDMAWritesOrderingNone = 0,
  cudaGPUDirectRDMAWritesOrderingOwner = 100,
  cudaGPUDirectRDMAWritesOrderingAllDevices = 200
};
enum cudaDeviceNumaConfig { cudaDeviceNumaConfigNone, cudaDeviceNumaConfigNumaNode };
enum cudaGetDriverEntryPointFlags {
  cudaEnableDefault,
  cudaEnableLegacyStream,
  cudaEnablePerThreadDefaultStream
};
enum cudaDriverEntryPointQueryResult {
  cudaDriverEntryPointSuccess,
  cudaDriverEntryPointSymbolNotFound
};

typedef CUuuid cudaUUID_t;

struct cudaDeviceProp {
  char name[256];
  cudaUUID_t uuid;
  char luid[8];
  unsigned luidDeviceNodeMask;
  size_t totalGlobalMem, sharedMemPerBlock;
  int regsPerBlock, warpSize;
  size_t memPitch;
  int maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3];
  size_t totalConstMem;
  int major, minor;
  size_t textureAlignment, texturePitchAlignment;
  int multiProcessorCount, integrated, canMapHostMemory;
  int maxTexture1D, maxTexture1DMipmap, maxTexture2D[2], maxTexture2DMipmap[2];
  int maxTexture2DLinear[3], maxTexture2DGather[2], maxTexture3D[3], maxTexture3DAlt[3];
  int maxTextureCubemap, maxTexture1DLayered[2], maxTexture2DLayered[3];
  int maxTextureCubemapLayered[2];
  int maxSurface1D, maxSurface2D[2], maxSurface3D[3], maxSurface1DLayered[2];
  int maxSurface2DLayered[3], maxSurfaceCubemap, maxSurfaceCubemapLayered[2];
  size_t surfaceAlignment;
  int concurrentKernels, ECCEnabled, pciBusID, pciDeviceID, pciDomainID, tccDriver;
  int asyncEngineCount, unifiedAddressing, memoryBusWidth, l2CacheSize, persistingL2CacheMaxSize;
  int maxThreadsPerMultiProcessor, streamPrioritiesSupported;
  int globalL1CacheSupported, localL1CacheSupported;
  size_t sharedMemPerMultiprocessor;
  int regsPerMultiprocessor, managedMemory, isMultiGpuBoard, multiGpuBoardGroupID;
  int hostNativeAtomicSupported, pageableMemoryAccess, concurrentManagedAccess;
  int computePreemptionSupported, canUseHostPointerForRegisteredMem, cooperativeLaunch;
  size_t sharedMemPerBlockOptin;
  int pageableMemoryAccessUsesHostPageTables, directManagedMemAccessFromHost;
  int maxBlocksPerMultiProcessor, accessPolicyMaxWindowSize;
  size_t reservedSharedMemPerBlock;
  int hostRegisterSupported, sparseCudaArraySupported, hostRegisterReadOnlySupported;
  int timelineSemaphoreInteropSupported, memoryPoolsSupported, gpuDirectRDMASupported;
  unsigned gpuDirectRDMAFlushWritesOptions;
  int gpuDirectRDMAWritesOrdering;
  unsigned memoryPoolSupportedHandleTypes;
  int deferredMappingCudaArraySupported, ipcEventSupported, clusterLaunch, unifiedFunctionPointers;
  int deviceNumaConfig, deviceNumaId, mpsEnabled, hostNumaId;
  unsigned gpuPciDeviceID, gpuPciSubsystemID;
  int hostNumaMultinodeIpcSupported;
  // CUDA 13 removed these, and reserves their place.
  int clockRate, memoryClockRate, computeMode, deviceOverlap, kernelExecTimeoutEnabled;
  int maxTexture1DLinear, singleToDoublePrecisionPerfRatio, cooperativeMultiDeviceLaunch;
  int reserved[48];
};

const char* cudaGetErrorName(cudaError_t error);
const char* cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetLastError(void);
cudaError_t cudaPeekAtLastError(void);
cudaError_t cudaDriverGetVersion(int* version);
cudaError_t cudaRuntimeGetVersion(int* version);

cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDevice(int* device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags);
cudaError_t cudaChooseDevice(int* device, const struct cudaDeviceProp* wanted);
cudaError_t cudaGetDeviceFlags(unsigned* flags);
cudaError_t cudaSetDeviceFlags(unsigned flags);
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp* properties, int device);
cudaError_t cudaDeviceGetAttribute(int* value, enum cudaDeviceAttr attribute, int device);
cudaError_t cudaDeviceGetPCIBusId(char* text, int size, int device);
cudaError_t cudaDeviceGetByPCIBusId(int* device, const char* text);
cudaError_t cudaDeviceSynchronize(void);
cudaError_t cudaDeviceReset(void);
cudaError_t cudaDeviceGetLimit(size_t* value, enum cudaLimit limit);
cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value);
cudaError_t cudaDeviceGetCacheConfig(enum cudaFuncCache* preference);
cudaError_t cudaDeviceSetCacheConfig(enum cudaFuncCache preference);
cudaError_t cudaDeviceGetSharedMemConfig(enum cudaSharedMemConfig* banks);
cudaError_t cudaDeviceSetSharedMemConfig(enum cudaSharedMemConfig banks);
cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest);
cudaError_t cudaCtxResetPersistingL2Cache(void);

cudaError_t cudaDeviceCanAccessPeer(int* can_access, int device, int peer);
cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags);
cudaError_t cudaDeviceDisablePeerAccess(int peer);
cudaError_t cudaDeviceGetP2PAttribute(int* value, enum cudaDeviceP2PAttr attribute, int device,
                                      int peer);

cudaError_t cudaProfilerStart(void);
cudaError_t cudaProfilerStop(void);

cudaError_t cudaGetDriverEntryPointByVersion(
    const char* name, void** function, unsigned version, unsigned long long flags,
    enum cudaDriverEntryPointQueryResult* result __LW_OR(0));
cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    enum cudaDriverEntryPointQueryResult* result __LW_OR(0));

// The names that these had before CUDA 4.
cudaError_t cudaThreadSynchronize(void);
cudaError_t cudaThreadExit(void);
cudaError_t cudaThreadGetLimit(size_t* value, enum cudaLimit limit);
cudaError_t cudaThreadSetLimit(enum cudaLimit limit, size_t value);
cudaError_t cudaThreadGetCacheConfig(enum cudaFuncCache* preference);
cudaError_t cudaThreadSetCacheConfig(enum cudaFuncCache preference);
