#pragma once

#include "fusion/emit/emit_group.h"

namespace lanewise::fusion {

// One launch of the plan. Several groups run side by side, each in one layer of the grid.
struct Launch {
  std::vector<std::uint32_t> groups;
  std::vector<Body> bodies;  // one for each group, equal code together; none if it stays as it is
};

// The groups as launches, in an order in which they may run. Short groups share a launch if none of
// them waits for another.
std::vector<Launch> form_launches(llvm::ArrayRef<Group> groups, GroupEmitter& emitter,
                                  const Machine& machine);

}  // namespace lanewise::fusion
