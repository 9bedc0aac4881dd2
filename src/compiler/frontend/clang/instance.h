#pragma once

// How Clang is set up, both for users' sources and for the prelude that the build precompiles.

#include <clang/Frontend/CompilerInstance.h>

#include <string>
#include <vector>

#include "frontend/clang/prelude.h"

namespace lanewise::frontend {

// Our own few declarations, or wrappers for the system's headers, whose folders the caller adds.
enum class CLibrary { freestanding, system };

// A compiler for the device side of `path` that sees only `files`, and no system include folder.
// `arguments` are spelled as for `clang -cc1`. Diagnostics are written to `log`.
std::unique_ptr<clang::CompilerInstance> make_clang(
    const std::string& path, int standard, const std::vector<std::string>& arguments,
    llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> files, llvm::raw_ostream& log,
    CLibrary library = CLibrary::freestanding);

}  // namespace lanewise::frontend
