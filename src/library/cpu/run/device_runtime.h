#pragma once

#include <cstdint>
#include <string_view>

#include <map>
#include "abi/nested/queue.h"

namespace lanewise::cpu {

// The function that kernels call by that name, or null.
void* find_in_device_runtime(std::string_view name);

// While it lives, this thread's calls of the device runtime come from blocks of one grid.
class CallingGrid {
 public:
  using NullStreams = std::map<std::uint64_t, nested::Id>;  // by block

  // `others` is needed if blocks take turns, and do not run one after another.
  CallingGrid(const nested::Queue& queue, nested::Id grid, NullStreams* others = nullptr);
  ~CallingGrid();
  CallingGrid(const CallingGrid&) = delete;
  CallingGrid& operator=(const CallingGrid&) = delete;

  // Those that were not launches.
  std::uint64_t other_calls() const { return other_calls_; }

 private:
  friend struct DeviceRuntime;

  const nested::Queue& queue_;
  nested::Id grid_;
  NullStreams* others_;
  std::uint64_t block_ = 0;  // that called last
  nested::Id null_stream_ = 0;
  std::uint64_t other_calls_ = 0;
};

}  // namespace lanewise::cpu
