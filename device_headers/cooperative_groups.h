// Groups of threads that synchronise and exchange values.
#pragma once

#include <lanewise/groups/block_and_grid.h>
#include <lanewise/groups/coalesced.h>
#include <lanewise/groups/tiles.h>

namespace cooperative_groups {

template <class Group>
__LW_DEVICE void sync(const Group& group) {
  group.sync();
}
template <class Group>
__LW_DEVICE auto thread_rank(const Group& group) {
  return group.thread_rank();
}
template <class Group>
__LW_DEVICE auto group_size(const Group& group) {
  return group.num_threads();
}

template <class Group, class Function, class... Arguments>
__LW_DEVICE void invoke_one(const Group& group, Function&& function, Arguments&&... arguments) {
  if (group.thread_rank() == 0) function(static_cast<Arguments&&>(arguments)...);
}

template <class Group, class Function, class... Arguments>
__LW_DEVICE auto invoke_one_broadcast(const Group& group, Function&& function,
                                      Arguments&&... arguments) {
  __remove_cvref(decltype(function(static_cast<Arguments&&>(arguments)...))) result{};
  if (group.thread_rank() == 0) result = function(static_cast<Arguments&&>(arguments)...);
  return group.shfl(result, 0);
}

}  // namespace cooperative_groups
