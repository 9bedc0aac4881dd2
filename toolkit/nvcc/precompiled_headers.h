#pragma once

#include "nvcc/source.h"

namespace lanewise::nvcc {

// PyTorch's headers take seconds to parse. If a source starts with them, this makes the invocation
// load them precompiled, from the folder that LANEWISE_HEADER_CACHE names. They are precompiled
// when they are met for the second time, so a single build pays nothing.
std::shared_ptr<clang::CompilerInvocation> with_precompiled_headers(
    const Source& source, std::shared_ptr<clang::CompilerInvocation> invocation);

}  // namespace lanewise::nvcc
