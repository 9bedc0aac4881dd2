#pragma once

// What is known of the libraries that only host code can call.

#include <llvm/ADT/StringRef.h>

#include <array>

namespace lanewise::frontend {

#ifdef __aarch64__
inline constexpr const char* architecture_macro = "__aarch64__";
inline constexpr const char* architecture_folder = "/usr/include/aarch64-linux-gnu";
#else
inline constexpr const char* architecture_macro = "__x86_64__";
inline constexpr const char* architecture_folder = "/usr/include/x86_64-linux-gnu";
#endif

// Searched last, and only for a source whose host code is parsed.
inline constexpr std::array system_folders{"/usr/local/include", architecture_folder,
                                           "/usr/include"};

// The data types of a few libraries, for when their own headers are absent.
inline constexpr llvm::StringLiteral host_libraries_folder = "/<lanewise>/include/host_libraries";

// Whether a header may be absent, and then counts as empty.
bool is_host_library_header(llvm::StringRef name);

// Whether `path` is one of NVIDIA's headers in a system folder, where some distributions put them.
bool is_installed_toolkit_header(llvm::StringRef path);

// Whether an identifier is spelled like those of CUDA's host API or of a host library.
bool is_host_library_name(llvm::StringRef name);

}  // namespace lanewise::frontend
