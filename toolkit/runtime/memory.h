#pragma once

#include "runtime/call.h"

namespace lanewise::runtime {

// On the current device. The program owns it until it frees it.
LANEWISE_API std::shared_ptr<raw::Block> allocate(size_t bytes, Memory memory, unsigned flags = 0);
LANEWISE_API size_t pitch_for(size_t row_bytes);

}  // namespace lanewise::runtime
