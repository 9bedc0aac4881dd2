#pragma once

#include <llvm/Support/VirtualFileSystem.h>

namespace lanewise::frontend {

// Shows embedded_files() in place. A file costs nothing until it is opened.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> make_embedded_file_system();

}  // namespace lanewise::frontend
