// A copy that a group makes together. Each thread's part is done when the call returns, so waiting
// is only a matter of meeting the others. The stages are there for checked mode.
#pragma once

#include <cooperative_groups.h>
#include <cuda_pipeline_primitives.h>

namespace cooperative_groups {
namespace details {

// Copies the whole units from byte `done` on, and returns where they end. Checked mode knows
// this function by its name.
template <class Unit, class Group>
__LW_DEVICE size_t copy_units_async(const Group& group, char* to, const char* from, size_t done,
                                    size_t bytes) {
  const size_t count = bytes / sizeof(Unit);
  for (size_t i = done / sizeof(Unit) + group.thread_rank(); i < count; i += group.num_threads()) {
    reinterpret_cast<Unit*>(to)[i] = reinterpret_cast<const Unit*>(from)[i];
  }
  return count * sizeof(Unit);
}

}  // namespace details

template <class Group, class T>
__LW_DEVICE void memcpy_async(const Group& group, T* destination, const T* source, size_t bytes) {
  char* to = reinterpret_cast<char*>(destination);
  const char* from = reinterpret_cast<const char*>(source);
  const size_t addresses = size_t(to) | size_t(from);
  size_t done = 0;
  if (addresses % 16 == 0) done = details::copy_units_async<uint4>(group, to, from, done, bytes);
  if (addresses % 4 == 0) done = details::copy_units_async<unsigned>(group, to, from, done, bytes);
  details::copy_units_async<char>(group, to, from, done, bytes);
  __pipeline_commit();
}

template <class Group, class T>
__LW_DEVICE void memcpy_async(const Group& group, T* destination, size_t room, const T* source,
                              size_t count) {
  memcpy_async(group, destination, source, min(room, count) * sizeof(T));
}

template <class Group>
__LW_DEVICE void wait(const Group& group) {
  __pipeline_wait_prior(0);
  group.sync();
}

template <unsigned stages_left, class Group>
__LW_DEVICE void wait_prior(const Group& group) {
  __pipeline_wait_prior(stages_left);
  group.sync();
}

}  // namespace cooperative_groups
