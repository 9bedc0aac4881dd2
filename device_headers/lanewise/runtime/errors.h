// The runtime's error codes, for the host and for kernels.
#pragma once

// As X(the name after cudaError, the number, the text).
#define __LW_ERRORS(X) \
  X(InvalidValue, 1, "invalid argument") \
  X(MemoryAllocation, 2, "out of memory") \
  X(InitializationError, 3, "initialization error") \
  X(CudartUnloading, 4, "the runtime is shutting down") \
  X(ProfilerDisabled, 5, "the profiler is disabled") \
  X(ProfilerNotInitialized, 6, "the profiler is not set up") \
  X(ProfilerAlreadyStarted, 7, "the profiler is already running") \
  X(ProfilerAlreadyStopped, 8, "the profiler is already stopped") \
  X(InvalidConfiguration, 9, "invalid configuration argument") \
  X(InvalidPitchValue, 12, "invalid pitch argument") \
  X(InvalidSymbol, 13, "invalid device symbol") \
  X(InvalidHostPointer, 16, "invalid host pointer") \
  X(InvalidDevicePointer, 17, "invalid device pointer") \
  X(InvalidTexture, 18, "invalid texture reference") \
  X(InvalidTextureBinding, 19, "the texture is not bound") \
  X(InvalidChannelDescriptor, 20, "invalid channel descriptor") \
  X(InvalidMemcpyDirection, 21, "invalid direction for a copy") \
  X(AddressOfConstant, 22, "a constant has no address") \
  X(TextureFetchFailed, 23, "a texture fetch failed") \
  X(TextureNotBound, 24, "a fetch used a texture that is not bound") \
  X(SynchronizationError, 25, "a barrier was misused") \
  X(InvalidFilterSetting, 26, "these texels cannot be filtered") \
  X(InvalidNormSetting, 27, "these texels cannot be read as normalised floats") \
  X(MixedDeviceExecution, 28, "real and emulated devices are mixed") \
  X(NotYetImplemented, 31, "not implemented") \
  X(MemoryValueTooLarge, 32, "the size or address is too large") \
  X(StubLibrary, 34, "the driver is only a stub") \
  X(InsufficientDriver, 35, "the driver is too old") \
  X(CallRequiresNewerDriver, 36, "the call needs a newer driver") \
  X(InvalidSurface, 37, "invalid surface reference") \
  X(DuplicateVariableName, 43, "several variables have that name") \
  X(DuplicateTextureName, 44, "several textures have that name") \
  X(DuplicateSurfaceName, 45, "several surfaces have that name") \
  X(DevicesUnavailable, 46, "the devices are busy or unavailable") \
  X(IncompatibleDriverContext, 49, "the context does not suit the runtime") \
  X(MissingConfiguration, 52, "the launch has no configuration") \
  X(PriorLaunchFailure, 53, "an earlier launch failed") \
  X(LaunchMaxDepthExceeded, 65, "the launch is nested too deeply") \
  X(LaunchFileScopedTex, 66, "a nested launch uses a texture reference") \
  X(LaunchFileScopedSurf, 67, "a nested launch uses a surface reference") \
  X(SyncDepthExceeded, 68, "the wait is nested too deeply") \
  X(LaunchPendingCountExceeded, 69, "too many launches, streams and events are pending") \
  X(InvalidDeviceFunction, 98, "invalid device function") \
  X(NoDevice, 100, "there is no device") \
  X(InvalidDevice, 101, "invalid device ordinal") \
  X(DeviceNotLicensed, 102, "the device has no licence") \
  X(SoftwareValidityNotEstablished, 103, "the driver's self-test failed") \
  X(StartupFailure, 127, "the runtime did not start") \
  X(InvalidKernelImage, 200, "the device code is invalid") \
  X(DeviceUninitialized, 201, "invalid device context") \
  X(MapBufferObjectFailed, 205, "the buffer cannot be mapped") \
  X(UnmapBufferObjectFailed, 206, "the buffer cannot be unmapped") \
  X(ArrayIsMapped, 207, "the array is mapped") \
  X(AlreadyMapped, 208, "the resource is already mapped") \
  X(NoKernelImageForDevice, 209, "there is no code for this device") \
  X(AlreadyAcquired, 210, "the resource is already acquired") \
  X(NotMapped, 211, "the resource is not mapped") \
  X(NotMappedAsArray, 212, "the resource is not mapped as an array") \
  X(NotMappedAsPointer, 213, "the resource is not mapped as a pointer") \
  X(ECCUncorrectable, 214, "memory has an error that cannot be corrected") \
  X(UnsupportedLimit, 215, "the device has no such limit") \
  X(DeviceAlreadyInUse, 216, "another thread has the device") \
  X(PeerAccessUnsupported, 217, "these devices cannot reach each other") \
  X(InvalidPtx, 218, "the PTX does not compile") \
  X(InvalidGraphicsContext, 219, "invalid graphics context") \
  X(NvlinkUncorrectable, 220, "a link has an error that cannot be corrected") \
  X(JitCompilerNotFound, 221, "there is no compiler for PTX") \
  X(UnsupportedPtxVersion, 222, "the PTX is too new for the driver") \
  X(JitCompilationDisabled, 223, "compiling PTX is disabled") \
  X(UnsupportedExecAffinity, 224, "the device has no such affinity") \
  X(UnsupportedDevSideSync, 225, "a kernel cannot wait for the device") \
  X(Contained, 226, "the GPU contained a hardware error") \
  X(InvalidSource, 300, "the kernel's source is invalid") \
  X(FileNotFound, 301, "file not found") \
  X(SharedObjectSymbolNotFound, 302, "a shared object lacks a symbol") \
  X(SharedObjectInitFailed, 303, "a shared object did not start") \
  X(OperatingSystem, 304, "a call to the operating system failed") \
  X(InvalidResourceHandle, 400, "invalid resource handle") \
  X(IllegalState, 401, "the resource is in the wrong state") \
  X(LossyQuery, 402, "the query would lose information") \
  X(SymbolNotFound, 500, "named symbol not found") \
  X(NotReady, 600, "device not ready") \
  X(IllegalAddress, 700, "an illegal memory access was encountered") \
  X(LaunchOutOfResources, 701, "too many resources requested for launch") \
  X(LaunchTimeout, 702, "the launch took too long") \
  X(LaunchIncompatibleTexturing, 703, "the launch mixes ways of texturing") \
  X(PeerAccessAlreadyEnabled, 704, "peer access is already enabled") \
  X(PeerAccessNotEnabled, 705, "peer access is not enabled") \
  X(SetOnActiveProcess, 708, "the device is already in use") \
  X(ContextIsDestroyed, 709, "the context is destroyed") \
  X(Assert, 710, "device-side assert triggered") \
  X(TooManyPeers, 711, "the device has too many peers") \
  X(HostMemoryAlreadyRegistered, 712, "some of the memory is already registered") \
  X(HostMemoryNotRegistered, 713, "the memory is not registered") \
  X(HardwareStackError, 714, "a kernel overflowed its stack") \
  X(IllegalInstruction, 715, "a kernel ran an illegal instruction") \
  X(MisalignedAddress, 716, "misaligned address") \
  X(InvalidAddressSpace, 717, "the operation is not for that address space") \
  X(InvalidPc, 718, "invalid program counter") \
  X(LaunchFailure, 719, "unspecified launch failure") \
  X(CooperativeLaunchTooLarge, 720, "too many blocks in cooperative launch") \
  X(TensorMemoryLeak, 721, "a kernel left tensor memory allocated") \
  X(NotPermitted, 800, "operation not permitted") \
  X(NotSupported, 801, "operation not supported") \
  X(SystemNotReady, 802, "the system is not ready") \
  X(SystemDriverMismatch, 803, "the two parts of the driver do not match") \
  X(CompatNotSupportedOnDevice, 804, "the device has no forward compatibility") \
  X(MpsConnectionFailed, 805, "MPS cannot be reached") \
  X(MpsRpcFailure, 806, "a call to MPS failed") \
  X(MpsServerNotReady, 807, "MPS is not ready") \
  X(MpsMaxClientsReached, 808, "MPS has too many clients") \
  X(MpsMaxConnectionsReached, 809, "MPS has too many connections") \
  X(MpsClientTerminated, 810, "MPS ended this client") \
  X(CdpNotSupported, 811, "nested launches are not supported here") \
  X(CdpVersionMismatch, 812, "two versions of nested launches are mixed") \
  X(StreamCaptureUnsupported, 900, "the operation is not allowed during a capture") \
  X(StreamCaptureInvalidated, 901, "an earlier error spoiled the capture") \
  X(StreamCaptureMerge, 902, "the operation would merge two captures") \
  X(StreamCaptureUnmatched, 903, "the capture did not begin in this stream") \
  X(StreamCaptureUnjoined, 904, "a stream of the capture has not been joined") \
  X(StreamCaptureIsolation, 905, "a capture cannot depend on work outside it") \
  X(StreamCaptureImplicit, 906, "the legacy stream would depend on a captured stream") \
  X(CapturedEvent, 907, "the event was last recorded in a capture") \
  X(StreamCaptureWrongThread, 908, "another thread began the capture") \
  X(Timeout, 909, "the wait timed out") \
  X(GraphExecUpdateFailure, 910, "the graph differs too much for an update") \
  X(ExternalDevice, 911, "an external device failed") \
  X(InvalidClusterSize, 912, "invalid cluster size") \
  X(FunctionNotLoaded, 913, "the function is not loaded") \
  X(InvalidResourceType, 914, "invalid resource type") \
  X(InvalidResourceConfiguration, 915, "invalid resource configuration") \
  X(Unknown, 999, "unknown error") \
  X(ApiFailureBase, 10000, "a call to the driver failed")

#define __LW_ERROR(name, number, text) , cudaError##name = number
typedef enum cudaError { cudaSuccess = 0 __LW_ERRORS(__LW_ERROR) } cudaError_t;
#undef __LW_ERROR

#ifdef __cplusplus
extern "C++" {
namespace __lanewise {

#define __LW_NAME_CASE(name, number, text) \
  case number: \
    return wants_name ? "cudaError" #name : text;
template <bool wants_name>
__LW_ANYWHERE const char* describe(cudaError_t error) {
  switch (error) {
    __LW_ERRORS(__LW_NAME_CASE)
    case cudaSuccess:
      return wants_name ? "cudaSuccess" : "no error";
  }
  return "unrecognized error code";
}
#undef __LW_NAME_CASE

}  // namespace __lanewise
}
#endif
