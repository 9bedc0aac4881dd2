#pragma once

#include <atomic>

namespace lanewise::runtime {

// A program may change a texture reference's settings after it has bound it. So once it has bound
// any, each launch first brings those of the current device up to date.
extern std::atomic<bool> has_references;
void refresh_references();

}  // namespace lanewise::runtime
