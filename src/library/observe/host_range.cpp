#include "observe/host_range.h"

#include <cstdlib>

#include "cuda/driver/toolkit.h"
#include "support/shared_library.h"
#include "support/warn.h"

namespace lanewise::observe {
namespace {

struct Nvtx {
  SharedLibrary library;
  int (*push)(const char*) = library["nvtxRangePushA"];
  int (*pop)() = library["nvtxRangePop"];
};

// CUDA 13 renamed the library.
std::optional<Nvtx> load() try {
  if (!is_nvtx_tool_attached()) return std::nullopt;
  const std::string path = cuda::find_in_toolkit(
      {"lib64/libnvtx3interop.so.1", "lib/libnvtx3interop.so.1", "lib64/libnvToolsExt.so.1",
       "lib/libnvToolsExt.so.1", "lib/x86_64-linux-gnu/libnvToolsExt.so.1"});
  if (path.empty()) throw DeviceError("its library is not in a CUDA toolkit; set CUDA_HOME");
  return Nvtx{SharedLibrary(path)};
} catch (const DeviceError& error) {
  warn(std::string("there will be no ranges from NVTX: ") + error.what());
  return std::nullopt;
}

const std::optional<Nvtx>& nvtx() {
  static const std::optional<Nvtx> loaded = load();
  return loaded;
}

}  // namespace

bool is_nvtx_tool_attached() noexcept {
  const char* tool = std::getenv("NVTX_INJECTION64_PATH");
  return tool && *tool;
}

NvtxRange::NvtxRange(std::string_view name) {
  if (nvtx()) nvtx()->push(std::string(name).c_str());
}

NvtxRange::~NvtxRange() {
  if (nvtx()) nvtx()->pop();
}

}  // namespace lanewise::observe
