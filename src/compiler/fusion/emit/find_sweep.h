#pragma once

#include "fusion/emit/side_by_side.h"

namespace lanewise::fusion {

// Nothing for a launch whose accesses are unknown, or that gains more from having its blocks dealt
// out freely than from finding its data in a cache.
std::optional<protocol::Sweep> find_sweep(const Launch& launch, llvm::ArrayRef<Group> groups,
                                          const Machine& machine);

}  // namespace lanewise::fusion
