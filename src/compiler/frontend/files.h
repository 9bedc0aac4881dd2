#pragma once

#include <llvm/Support/VirtualFileSystem.h>

#include "frontend/disk.h"
#include "protocol/parse.h"

namespace lanewise::frontend {

// Shows embedded_files() in place. A file costs nothing until it is opened.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> make_embedded_file_system();

// The include folder that holds the headers given as strings.
inline constexpr std::string_view string_headers_folder = "<headers>";

// Everything that compiling `source` can read: itself and the request's headers, which must
// outlive the result, then the embedded files, then the disk. Clang probes and reads nothing else.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> make_file_system(
    const protocol::ParseRequest& request, const protocol::Source& source, Disk& disk);

}  // namespace lanewise::frontend
