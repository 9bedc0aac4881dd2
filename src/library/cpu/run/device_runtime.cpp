#include "cpu/run/device_runtime.h"

#include <utility>

#include "abi/nested/calls.h"

namespace lanewise::cpu {
namespace {

thread_local CallingGrid* calling_grid = nullptr;

[[gnu::noinline]] nested::Id exchange_stream(CallingGrid::NullStreams& streams,
                                             std::uint64_t last_block, nested::Id its_stream,
                                             std::uint64_t next_block) {
  if (its_stream != 0) streams[last_block] = its_stream;
  const auto found = streams.find(next_block);
  return found == streams.end() ? 0 : found->second;
}

}  // namespace

// The functions of device_headers/lanewise/device_runtime.h.
struct DeviceRuntime {
  using Status = nested::Status;

  static nested::Caller caller(std::uint64_t block) {
    CallingGrid& from = *calling_grid;
    if (const std::uint64_t last = std::exchange(from.block_, block); last != block) {
      from.null_stream_ =
          from.others_ ? exchange_stream(*from.others_, last, from.null_stream_, block) : 0;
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

CallingGrid::CallingGrid(const nested::Queue& queue, nested::Id grid, NullStreams* others)
    : queue_(queue), grid_(grid), others_(others) {
  calling_grid = this;
}

CallingGrid::~CallingGrid() { calling_grid = nullptr; }

}  // namespace lanewise::cpu
