#pragma once

#include <variant>

#include "fusion/model/cost.h"

namespace lanewise::fusion {

// Which ways of fusing to try. Each includes those before it.
enum class Ways { maps, epilogues, all };

// One group that does the work of `first` and then that of `second`, or why there is none. It needs
// a proof that wherever the two touch the same bytes, and one of them writes, they do so in one
// thread, or in one block with a barrier between.
std::variant<Group, Obstacle> combine(const Group& first, const Group& second, Ways ways,
                                      const Machine& machine);

}  // namespace lanewise::fusion
