#pragma once

// How Clang is set up, both for users' sources and for the prelude that the build precompiles.

#include <clang/Frontend/CompilerInstance.h>

#include <string>
#include <vector>

#include <array>
#include <string_view>

namespace lanewise::frontend {

// The folder in which the embedded files appear. No real folder has this name.
inline constexpr std::string_view embedded_root = "/<lanewise>/";

// The build precompiles the prelude for each of these standards: alone, and followed by each of
// these headers, the later of which includes the earlier.
inline constexpr std::array language_standards{17, 20};
inline constexpr std::array<std::string_view, 3> precompiled_headers{"", "cuda_fp16.h",
                                                                     "cuda_bf16.h"};

inline std::string precompiled_prelude_path(int standard, std::string_view header) {
  return std::string(embedded_root) + std::to_string(standard) + std::string(header) + ".pch";
}

// CCCL's code depends on the GPU, and each copy adds 22 MB, so it is precompiled only for the
// default standard and the CPU's compute capability.
inline constexpr int cccl_standard = 17;
inline constexpr int cccl_capability = 80;

inline std::string precompiled_cccl_path() {
  return precompiled_prelude_path(cccl_standard, "cccl");
}

// What nvcc accepts or only warns about.
inline constexpr std::array lenient_arguments{"-Wno-c++11-narrowing",
                                              "-Wno-register",
                                              "-Wno-duplicate-decl-specifier",
                                              "-Wno-pass-failed",
                                              "-Wno-unknown-cuda-version",
                                              "-Wno-pragma-once-outside-header",
                                              "-Wno-cuda-compat",
                                              "-Wno-c++20-extensions",
                                              "-Wno-missing-template-arg-list-after-template-kw",
                                              "-Wno-reserved-user-defined-literal",
                                              "-Wno-error=invalid-constexpr",
                                              "-Wno-invalid-specialization",
                                              "-Wno-dynamic-exception-spec",
                                              "-Wno-vla-cxx-extension"};

// The device side of `path`. `arguments` are spelled as for `clang -cc1`.
std::shared_ptr<clang::CompilerInvocation> make_device_invocation(
    const std::string& path, const std::vector<std::string>& arguments);

std::unique_ptr<clang::CompilerInstance> make_clang(
    std::shared_ptr<clang::CompilerInvocation> invocation,
    llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> files, llvm::raw_ostream& log);

// Our own few declarations, or wrappers for the system's headers, whose folders the caller adds.
enum class CLibrary { freestanding, system };

// A compiler for the device side of `path` that sees only `files`, and no system include folder.
// Diagnostics are written to `log`.
std::unique_ptr<clang::CompilerInstance> make_clang(
    const std::string& path, int standard, const std::vector<std::string>& arguments,
    llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> files, llvm::raw_ostream& log,
    CLibrary library = CLibrary::freestanding);

}  // namespace lanewise::frontend
