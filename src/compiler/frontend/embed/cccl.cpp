// CCCL knows Clang with a host's libraries and the toolkit, and NVRTC with neither. Lanewise is
// Clang with neither, so the embedded copy takes Clang's branches for the language and NVRTC's for
// the libraries.

#include "frontend/embed/cccl.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <regex>

#include "lanewise/error.h"

namespace lanewise::frontend {
namespace {

struct Edit {
  const char* file;
  std::string_view from, to;
};

constexpr Edit edits[] = {
    {"cuda/std/__cccl/compiler.h", "defined(__NVCC__)", "0"},
    // Our NVRTC defines this, but has none of NVIDIA's built-ins.
    {"cuda/std/__cccl/compiler.h", "defined(__CUDACC_RTC__)", "0"},
    {"cuda/__ptx/ptx_helper_functions.h", "defined(__CUDACC_RTC__)", "0"},
    {"nv/target", "defined(__CUDACC_RTC__)", "0"},
    {"cuda/std/__cccl/compiler.h", "CUDA_VERSION", "CUDART_VERSION"},
    {"cuda/std/__cccl/compiler.h", "#define __CCCL_COMPILER_H",
     "#define __CCCL_COMPILER_H\n#include <lanewise/cccl.h>"},
    // A later version would have libcu++ use instructions that need a recent driver.
    {"cuda/std/__cccl/ptx_isa.h", "870ULL", "810ULL"},
    // Thrust's algorithms then launch no kernels of their own, and still work within a thread.
    {"thrust/detail/config/device_system.h", "THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CUDA",
     "THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CPP"},
    {"thrust/detail/allocator/temporary_allocator.inl", "#else\n    throw ",
     "#else\n    __trap();  // "},
    // These take a standard library's macro for proof that all of it has been included.
    {"cuda/std/__iterator/iterator_traits.h", "defined(_LIBCPP_VERSION)", "0"},
    {"cuda/std/__iterator/iterator_traits.h", "defined(__GLIBCXX__)", "0"},
    {"thrust/type_traits/is_contiguous_iterator.h", "defined(_LIBCPP_VERSION)", "0"},
    {"thrust/type_traits/is_contiguous_iterator.h", "defined(__GLIBCXX__)", "0"},
    {"cuda/__mdspan/host_device_accessor.h", "#if _CCCL_HAS_CTK()", "#if 0"},
    // Thrust's complex numbers need the standard's math, but not its streams.
    {"thrust/complex.h", "#include <cuda/std/cmath>",
     "#include <cuda/std/cmath>\n#include <cmath>"},
    {"thrust/detail/complex/complex.inl", "#include <thrust/detail/complex/stream.h>", ""},
    // Without a host's library, libcu++ does not look at the standard's iterator traits.
    {"thrust/detail/pointer.h", "struct std::iterator_traits", "struct cuda::std::iterator_traits"},
    // Little of these headers is needed, and they are slow to parse.
    {"cuda/std/__memory/construct_at.h", "include <memory>",
     "include <__memory/construct_at.h>\n#include <version>"},
    {"cuda/std/__tuple_dir/structured_bindings.h", "include <utility>",
     "include <__tuple/tuple_element.h>\n#include <__tuple/tuple_size.h>"},
};

// NVRTC's branches in these define what the standard headers do, and would clash with them.
constexpr std::array<std::string_view, 12> built_on_standard_headers{
    "cuda/__barrier/barrier_block_scope.h",
    "cuda/std/__cccl/compiler.h",
    "cuda/std/__cmath/fpclassify.h",
    "cuda/std/__cstddef/types.h",
    "cuda/std/__memory/construct_at.h",
    "cuda/std/__tuple_dir/structured_bindings.h",
    "cuda/std/cfloat",
    "cuda/std/climits",
    "cuda/std/cstdint",
    "cuda/std/ctime",
    "cuda/std/cmath",
    "cuda/std/initializer_list"};

bool replace_all(std::string& text, std::string_view from, std::string_view to) {
  std::size_t at = text.find(from);
  if (at == std::string::npos) return false;
  for (; at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return true;
}

}  // namespace

void adapt_cccl(std::map<std::string, std::string>& files) {
  const std::map<std::string, std::string> originals = files;
  for (const auto& [file, from, to] : edits) {
    if (!replace_all(files[file], from, to)) {
      throw InternalError(fmt::format("CCCL's {} lacks '{}'", file, from));
    }
  }
  const std::regex for_the_host("cub/(cub|util_allocator|device/\\w+)\\.cuh");
  const std::regex unused("(cub/device/dispatch|thrust/system/(omp|tbb)/detail).*");
  std::erase_if(files, [&](const auto& file) { return std::regex_match(file.first, unused); });
  for (auto& [name, text] : files) {
    if (std::regex_match(name, for_the_host)) {
      text = "#include <lanewise/cub.h>\n";
    } else if (std::ranges::count(built_on_standard_headers, name) == 0) {
      replace_all(text, "_CCCL_COMPILER(NVRTC)", "1");
    }
    if (text != originals.at(name)) text += modification_notice;
  }
}

}  // namespace lanewise::frontend
