#pragma once

// The device runtime's calls, for both devices. device_headers/lanewise/device_runtime.h has
// their declarations for kernels.

#include "abi/nested/queue.h"

namespace lanewise::nested {

// A block of a running grid.
struct Caller {
  // The handles of the streams that always exist. Those below these are the null stream.
  static constexpr uint64_t tail_stream = 3;
  static constexpr uint64_t unordered_stream = 4;

  Queue queue;
  Id grid;
  uint32_t depth;
  Id* null_stream;  // the last record in it
  // Whether ready records start while this grid runs. If so, it must hold its streams back.
  bool has_company;

  Status launch(uint64_t stream, const Request& request, const void* arguments,
                uint32_t argument_bytes) const {
    const Status status = add_grid(stream, request, arguments, argument_bytes);
    if (status != Status::success) fetch_add(queue.control->progress.refused_launches, 1);
    return status;
  }

  // A stream or an event; 0 if there is no room.
  uint64_t create() const {
    const Id id = add_point();
    if (id == 0) return 0;
    queue[id].helpers = marks_handle;
    return id + unordered_stream;
  }

  Status destroy(uint64_t handle) const {
    if (!owns(handle)) return fail(Status::invalid_handle, {});
    record_of(handle).helpers = 0;
    fence();
    queue.release(static_cast<Id>(handle - unordered_stream));
    return Status::success;
  }

  Status record(uint64_t stream, uint64_t event) const {
    if (!takes_events(stream) || !owns(event)) return fail(Status::invalid_handle, {});
    const Id point = add_point();
    if (point == 0) return Status::full;
    append(stream, point);
    fence();
    poke(record_of(event).successor, point);
    return Status::success;
  }

  // The gate is reached twice, from its stream and from the event, and opens the second time. A
  // record can be in only one list, so another point keeps the gate from being its stream's first.
  Status wait(uint64_t stream, uint64_t event) const {
    if (!takes_events(stream) || !owns(event)) return fail(Status::invalid_handle, {});
    const Id awaited = peek(record_of(event).successor);
    if (awaited == 0) return Status::success;
    const Id before = add_point();
    const Id gate = add_point();
    if (before == 0 || gate == 0) return Status::full;
    queue[gate].helpers = 1;
    append(stream, before);
    append(stream, gate);
    hold(awaited, gate);
    return Status::success;
  }

 private:
  static constexpr int32_t marks_handle = -2;

  Status add_grid(uint64_t stream, const Request& request, const void* arguments,
                  uint32_t argument_bytes) const {
    if (peek(queue.control->progress.is_stopped)) return Status::full;
    if (!is_valid(request)) return fail(Status::invalid_configuration, request);
    if (stream > unordered_stream && !owns(stream)) return fail(Status::invalid_handle, request);
    if (depth >= queue.max_depth) return fail(Status::too_deep, request);
    const Id id = queue.allocate();
    if (id == 0) return fail(Status::full, request);
    const auto narrow = [](uint32_t number) { return static_cast<uint16_t>(number); };
    const Shape shape{request.kernel,
                      request.grid[0],
                      narrow(request.grid[1]),
                      narrow(request.grid[2]),
                      narrow(request.block[0]),
                      narrow(request.block[1]),
                      narrow(request.block[2]),
                      narrow(request.shared_bytes),
                      depth + 1};
    queue[id] = {.shape = shape, .parent = grid, .next_chunk = 1};
    __builtin_memcpy(&queue[id] + 1, arguments, argument_bytes);
    append(stream, id);
    return Status::success;
  }

  bool is_valid(const Request& request) const {
    const auto within = [](uint32_t size, uint32_t most) { return size - 1 < most; };
    const uint32_t* block = request.block;
    return within(request.grid[0], 0x7fffffff) && within(request.grid[1], 0xffff) &&
           within(request.grid[2], 0xffff) && within(block[0], max_child_threads) &&
           within(block[1], max_child_threads) && within(block[2], 64) &&
           block[0] * block[1] * block[2] <= request.max_threads &&
           request.shared_bytes <= queue.max_shared_bytes;
  }

  Record& record_of(uint64_t handle) const {
    return queue[static_cast<Id>(handle - unordered_stream)];
  }

  bool owns(uint64_t handle) const {
    return handle - unordered_stream - 1 < queue.capacity &&
           record_of(handle).helpers == marks_handle && record_of(handle).parent == grid;
  }

  bool takes_events(uint64_t stream) const { return stream < tail_stream || owns(stream); }

  // Runaway recursion would go on for ever if later launches were taken.
  Status fail(Status status, const Request& request) const {
    Progress& progress = queue.control->progress;
    if (status == Status::full || status == Status::too_deep) poke(progress.is_stopped, 1U);
    if (exchange(progress.has_failed, 1U) == 0)
      progress.failure = {status, request, queue.max_shared_bytes};
    return status;
  }

  Id add_point() const {
    const Id id = queue.allocate();
    if (id == 0) {
      fail(Status::full, {});
    } else {
      queue[id] = {.parent = grid};
    }
    return id;
  }

  void hold(Id holder, Id id) const {
    fetch_add(queue[holder].held_count, 1);
    queue[id].next_held = exchange(queue[holder].held, id);
  }

  void append(uint64_t stream, Id id) const {
    if (stream != unordered_stream) {
      fence();  // from now on another thread may write the record's successor
      const Id last = stream < tail_stream    ? exchange(*null_stream, id)
                      : stream == tail_stream ? exchange(queue[grid].last_tail, id)
                                              : exchange(record_of(stream).successor, id);
      if (last != 0) return poke(queue[last].successor, id);
      if (stream == tail_stream) return poke(queue[grid].first_tail, id);
    }
    fetch_add(queue[grid].streams, 1);
    if (has_company && stream != unordered_stream) return hold(grid, id);
    // The child must see this thread's writes, and the count must rise before it can fall.
    if (has_company) fence();
    queue.ready_ring().push(id);
  }
};

}  // namespace lanewise::nested
