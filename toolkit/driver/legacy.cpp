// The deprecated calls that bindings such as PyCUDA still make, or link to.

#include "core/loaded_variant.h"
#include "driver/call.h"
#include "runtime/registration.h"

using namespace lanewise;
using namespace lanewise::driver;

namespace {

struct PendingLaunch {
  dim3 block{0, 0, 0};
  unsigned shared_bytes = 0;
  size_t argument_bytes = 0;
  std::vector<std::byte> arguments;
};

CUresult with_launch(CUfunction function, const std::function<void(PendingLaunch&)>& use) {
  static auto& mutex = *new std::mutex;
  static auto& launches = *new std::map<CUfunction, PendingLaunch>;
  return call([&] {
    runtime::function_at(function);
    const std::scoped_lock lock(mutex);
    use(launches[function]);
  });
}

template <class... Parameters>
CUresult lacks_references(Parameters...) {
  return call([] { lack("a reference to a texture or a surface"); });
}

template <class Reference>
CUresult find_reference(Reference*, CUmodule, const char*) {
  return call([] { require(false, Status::not_found); });
}

}  // namespace

LANEWISE_SAME(cuCtxGetSharedMemConfig, cudaDeviceGetSharedMemConfig)
LANEWISE_SAME(cuCtxSetSharedMemConfig, cudaDeviceSetSharedMemConfig)
LANEWISE_SAME(cuFuncSetSharedMemConfig, cudaFuncSetSharedMemConfig)

CUresult cuProfilerInitialize(const char*, const char*, CUoutput_mode) {
  return call([] { lack("cuProfilerInitialize"); });
}

CUresult cuFuncSetBlockShape(CUfunction function, int x, int y, int z) {
  return with_launch(function, [&](PendingLaunch& launch) {
    require(x > 0 && y > 0 && z > 0);
    launch.block = dim3(x, y, z);
  });
}

CUresult cuFuncSetSharedSize(CUfunction function, unsigned bytes) {
  return with_launch(function, [&](PendingLaunch& launch) { launch.shared_bytes = bytes; });
}

CUresult cuParamSetSize(CUfunction function, unsigned bytes) {
  return with_launch(function, [&](PendingLaunch& launch) {
    require(bytes <= core::max_argument_bytes);
    launch.argument_bytes = bytes;
  });
}

CUresult cuParamSetv(CUfunction function, int offset, void* value, unsigned bytes) {
  return with_launch(function, [&](PendingLaunch& launch) {
    const size_t end = static_cast<size_t>(offset) + bytes;
    require(value && offset >= 0 && end <= core::max_argument_bytes);
    launch.arguments.resize(std::max(launch.arguments.size(), end));
    std::copy_n(static_cast<const std::byte*>(value), bytes, launch.arguments.begin() + offset);
  });
}

CUresult cuParamSeti(CUfunction function, int offset, unsigned value) {
  return cuParamSetv(function, offset, &value, sizeof value);
}

CUresult cuParamSetf(CUfunction function, int offset, float value) {
  return cuParamSetv(function, offset, &value, sizeof value);
}

CUresult cuLaunchGridAsync(CUfunction function, int x, int y, CUstream stream) {
  PendingLaunch launch;
  if (const CUresult error = with_launch(function, [&](PendingLaunch& set) { launch = set; })) {
    return error;
  }
  launch.arguments.resize(launch.argument_bytes);
  std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, launch.arguments.data(),
                             CU_LAUNCH_PARAM_BUFFER_SIZE, &launch.argument_bytes,
                             CU_LAUNCH_PARAM_END};
  return cuLaunchKernel(function, x, y, 1, launch.block.x, launch.block.y, launch.block.z,
                        launch.shared_bytes, stream, nullptr, extra.data());
}

CUresult cuLaunchGrid(CUfunction function, int x, int y) {
  return cuLaunchGridAsync(function, x, y, nullptr);
}

CUresult cuLaunch(CUfunction function) { return cuLaunchGrid(function, 1, 1); }

LANEWISE_DEFINE(cuModuleGetTexRef, find_reference)
LANEWISE_DEFINE(cuModuleGetSurfRef, find_reference)
LANEWISE_DEFINE(cuParamSetTexRef, lacks_references)
LANEWISE_DEFINE(cuTexRefCreate, lacks_references)
LANEWISE_DEFINE(cuTexRefDestroy, lacks_references)
LANEWISE_DEFINE(cuTexRefSetAddress2D, lacks_references)
LANEWISE_DEFINE(cuTexRefSetArray, lacks_references)
LANEWISE_DEFINE(cuTexRefSetAddress, lacks_references)
LANEWISE_DEFINE(cuTexRefSetFormat, lacks_references)
LANEWISE_DEFINE(cuTexRefSetAddressMode, lacks_references)
LANEWISE_DEFINE(cuTexRefSetFilterMode, lacks_references)
LANEWISE_DEFINE(cuTexRefSetFlags, lacks_references)
LANEWISE_DEFINE(cuTexRefGetArray, lacks_references)
LANEWISE_DEFINE(cuTexRefGetAddress, lacks_references)
LANEWISE_DEFINE(cuTexRefGetFormat, lacks_references)
LANEWISE_DEFINE(cuTexRefGetAddressMode, lacks_references)
LANEWISE_DEFINE(cuTexRefGetFilterMode, lacks_references)
LANEWISE_DEFINE(cuTexRefGetFlags, lacks_references)
LANEWISE_DEFINE(cuSurfRefSetArray, lacks_references)
LANEWISE_DEFINE(cuSurfRefGetArray, lacks_references)
