#include "driver/call.h"

#include <dlfcn.h>

#include "runtime/per_thread.h"

namespace lanewise::driver {
namespace {

// Null for a number that only the runtime has.
const char* name_of(int error) {
#define LANEWISE_CASE(name, number) \
  case number:                      \
    return "CUDA_ERROR_" #name;
  switch (error) {
    __LW_DRIVER_ERRORS(LANEWISE_CASE)
    default:
      return error == CUDA_SUCCESS ? "CUDA_SUCCESS" : nullptr;
  }
#undef LANEWISE_CASE
}

void* find_function(const std::string& name) {
  static void* const library = [] {
    Dl_info self{};
    dladdr(reinterpret_cast<void*>(&name_of), &self);
    return dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD);
  }();
  const bool is_of_driver = name.size() > 2 && name.starts_with("cu") && std::isupper(name[2]);
  return is_of_driver ? dlsym(library, name.c_str()) : nullptr;
}

}  // namespace

CUresult number_exception() noexcept {
  const Status status = runtime::number_exception();
  if (status == Status::invalid_function) return CUDA_ERROR_INVALID_HANDLE;
  if (status == Status::invalid_symbol) return CUDA_ERROR_NOT_FOUND;
  return name_of(static_cast<int>(status)) ? static_cast<CUresult>(status)
                                           : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace lanewise::driver

using namespace lanewise;
using namespace lanewise::driver;

CUresult cuGetErrorName(CUresult error, const char** name) {
  return call_anywhere([&] { require((at(name) = name_of(error)) != nullptr); });
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  const CUresult result = cuGetErrorName(error, text);
  if (result == CUDA_SUCCESS) *text = cudaGetErrorString(static_cast<cudaError_t>(error));
  return result;
}

// As with NVIDIA's, a name that is not there is no error.
CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* result) {
  return call_anywhere([&] {
    require(name && function && version <= CUDA_VERSION &&
            flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    std::string symbol = name;
    // These had other parameters in some releases, and we have only the forms that are named here.
    if (symbol == "cuCtxCreate" && version < 12050) symbol += version < 11040 ? "_v2" : "_v3";
    if (symbol == "cuGetProcAddress" && version < 12000) symbol += "_v1";
    const bool is_per_thread = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    *function = is_per_thread ? find_function(symbol + "_ptsz") : nullptr;
    if (!*function) *function = find_function(symbol);
    if (result)
      *result = *function ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  });
}

// Bindings ask the loader for it by this name.
LANEWISE_DEFINE(cuGetProcAddress_v2, cuGetProcAddress)

__LW_DRIVER_CALLS_WITH_STREAMS(LANEWISE_PER_THREAD)
