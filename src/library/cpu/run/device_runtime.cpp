#include "cpu/run/device_runtime.h"

#include <utility>

#include "abi/nested/calls.h"

namespace lanewise::cpu {
namespace {

thread_local CallingGrid* calling_grid = nullptr;

}  // namespace

// The functions of device_headers/lanewise/device_runtime.h.
struct DeviceRuntime {
  using Status = nested::Status;

  static nested::Caller caller(std::uint64_t block) {
    CallingGrid& from = *calling_grid;
    if (const std::uint64_t last = std::exchange(from.block_, block); last != block) {
      if (from.blocks_take_turns_) from.other_null_streams_[last] = from.null_stream_;
      from.null_stream_ = from.blocks_take_turns_ ? from.other_null_streams_[block] : 0;
    }
    return {from.queue_, from.grid_, from.queue_[from.grid_].shape.depth, &from.null_stream_,
            /*has_company=*/false};
  }

  static nested::Caller count_call(std::uint64_t block = calling_grid->block_) {
    ++calling_grid->other_calls_;
    return caller(block);
  }

  static Status launch(std::uint64_t block, std::uint64_t stream, std::uint64_t kernel,
                       const void* arguments, std::uint32_t grid_x, std::uint32_t grid_y,
                       std::uint32_t grid_z, std::uint32_t block_x, std::uint32_t block_y,
                       std::uint32_t block_z, std::uint32_t shared_bytes,
                       std::uint32_t argument_bytes, std::uint32_t max_threads) {
    const nested::Request request{nested::kernel_id(kernel),
                                  {grid_x, grid_y, grid_z},
                                  {block_x, block_y, block_z},
                                  shared_bytes,
                                  max_threads};
    return caller(block).launch(stream, request, arguments, argument_bytes);
  }

  static std::uint64_t create() { return count_call().create(); }
  static Status destroy(std::uint64_t handle) { return count_call().destroy(handle); }
  static Status record(std::uint64_t block, std::uint64_t stream, std::uint64_t event) {
    return count_call(block).record(stream, event);
  }
  static Status wait(std::uint64_t block, std::uint64_t stream, std::uint64_t event) {
    return count_call(block).wait(stream, event);
  }
};

void* find_in_device_runtime(std::string_view name) {
  const auto address = [](auto* function) { return reinterpret_cast<void*>(function); };
  if (name == "__lanewise_nested_launch") return address(DeviceRuntime::launch);
  if (name == "__lanewise_nested_create") return address(DeviceRuntime::create);
  if (name == "__lanewise_nested_destroy") return address(DeviceRuntime::destroy);
  if (name == "__lanewise_nested_record") return address(DeviceRuntime::record);
  if (name == "__lanewise_nested_wait") return address(DeviceRuntime::wait);
  return nullptr;
}

CallingGrid::CallingGrid(const nested::Queue& queue, nested::Id grid, bool blocks_take_turns)
    : queue_(queue), grid_(grid), blocks_take_turns_(blocks_take_turns) {
  calling_grid = this;
}

CallingGrid::~CallingGrid() { calling_grid = nullptr; }

}  // namespace lanewise::cpu
