#pragma once

// Copies and fills, checked and put in the library's terms.

#include "runtime/call.h"

namespace lanewise::runtime {

backend::CopyCommand describe_copy(const cudaMemcpy3DParms& copy);
backend::FillCommand describe_fill(const cudaMemsetParams& fill);

// An asynchronous call gives its stream.
LANEWISE_API void submit_fill(const cudaMemsetParams& fill, std::optional<cudaStream_t> stream);

// Simpler copies in that general form.
cudaMemcpy3DParms range_copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind);
cudaMemcpy3DParms copy_to_symbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                                 cudaMemcpyKind kind);
cudaMemcpy3DParms copy_from_symbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                   cudaMemcpyKind kind);

}  // namespace lanewise::runtime
