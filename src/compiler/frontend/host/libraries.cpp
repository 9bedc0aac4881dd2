#include "frontend/host/libraries.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Regex.h>

namespace lanewise::frontend {
namespace {

// Names such as cublas_utils.h are users' own, and must not match.
constexpr llvm::StringLiteral nvidia_host_headers =
    R"(^(cublas(_v2|_api|Lt|Xt)?|cudnn(_(adv|backend|cnn|frontend|graph|ops|version)(_infer)?)?)"
    R"(|cufft(Xt|w|Mp)?|cusparse(_v2|Lt)?|cusolver(Dn|Sp|Rf|Mg|_common|Sp_LOWLEVEL_PREVIEW))"
    R"(|cu(rand|tensor|tensorMg|dss|file|dla|viddec)|cupti[a-z_]*|nccl|library_types)"
    R"(|npp([is](_[a-z_]+)?|core|defs|version)?)"
    R"(|nv(rtc|ml|jpeg|blas|graph|cuvid|vm|JitLink|Fatbin|PTXCompiler|EncodeAPI))"
    R"(|nv(ToolsExt|sci|media)[A-Za-z0-9_]*|nvtx3/.*|NvInfer[A-Za-z]*)"
    R"(|cuda(GL|EGL|VDPAU|Profiler|Typedefs|_occupancy|_(gl|egl|vdpau|d3d[0-9]+)_interop))"
    R"()\.h(pp)?$)";

constexpr llvm::StringLiteral other_host_headers =
    // Graphics and windows
    R"(^((GL|GLES[23]?|GLFW|GLUT|OpenGL|EGL|KHR|glad|vulkan|X11|SDL[23]?)/.*|SDL\.h)"
    R"(|([Ww]indows|conio|tchar|d3d[0-9_]+|dxgi[0-9_]*|drm_fourcc|xf86drm[A-Za-z]*)\.h)"
    // Parallelism
    R"(|(mpi|mpi-ext|omp|openacc|pthread|semaphore|sched|numa|[a-z0-9]*intrin|cpuid)\.h|(CL|tbb)/.*)"
    // Numerics, images and tests
    R"(|(cblas|lapacke|mkl[a-z_]*|fftw3|hdf5|png|jpeglib|zlib|FreeImage)\.h)"
    R"(|(opencv2?|gtest|gmock|gflags|glog|pybind11)/.*|benchmark/benchmark\.h)"
    // The operating system
    R"(|(unistd|fcntl|getopt|dirent|dlfcn|libgen|glob|malloc|memory|strings|signal|errno|ctype)\.h)"
    R"(|sys/(time|times|stat|resource|mman|wait|socket|utsname|ioctl)\.h)$)";

constexpr llvm::StringLiteral nvidia_device_headers =
    R"(^(cu(da|Complex|rand|blas|dnn|fft|solver|sparse)|crt/|cooperative_groups|sm_[0-9]|nvfunctional|nvshmem|mma\.)"
    R"(|(channel|common|device|driver|host|math|surface|texture|vector)_[a-z_]*\.h))";

constexpr llvm::StringLiteral library_names =
    R"(^(cu(da|blas|dnn|fft|rand|sparse|solver|tensor)?|npp[is]?|nccl|nv(rtc|ml|tx|jpeg)|glu?t?)[A-Z])"
    R"(|^(CU[a-z]|Npp|GL[a-z]|GLFW|glfw|EGL|[Vv]k[A-Z]|NvSci|NvMedia|omp_|MPI_))"
    R"(|^(CU[A-Z]*|NPP|NCCL|NV[A-Z]*|GL|GLUT|VK)_)";

}  // namespace

bool is_host_library_header(llvm::StringRef name) {
  static const llvm::Regex nvidia(nvidia_host_headers), others(other_host_headers);
  return nvidia.match(name) || others.match(name);
}

bool is_installed_toolkit_header(llvm::StringRef path) {
  const auto strip = [&](llvm::StringRef folder) { return path.consume_front(folder); };
  if (llvm::none_of(system_folders, strip) || !path.consume_front("/")) return false;
  static const llvm::Regex host(nvidia_host_headers), device(nvidia_device_headers);
  return host.match(path) || device.match(path);
}

bool is_host_library_name(llvm::StringRef name) {
  static const llvm::Regex names(library_names);
  return names.match(name);
}

}  // namespace lanewise::frontend
