#pragma once

// The memory in which launches from kernels wait. The CPU's runtime and the GPU's library both
// compile this folder's headers, so they use no library.

#include <stdint.h>  // NOLINT(modernize-deprecated-headers)

namespace lanewise::nested {

// A record's place in the queue. The host's grid is 0, which in a link means none.
using Id = uint32_t;
constexpr Id root = 0;

// A kernel, by the number that stands for its address. Never 0.
constexpr uint32_t kernel_id(uint64_t number) { return static_cast<uint32_t>(number >> 5) | 1; }

constexpr uint32_t max_child_threads = 1024;
constexpr uint32_t max_child_shared_bytes = 48 << 10;  // dynamic

// A GPU's idle teams are called to large grids, and stopped, through the ring of ready records.
constexpr uint32_t slots_for_teams = 1 << 18;

struct Shape {
  uint32_t kernel;  // 0 for a record that only orders others
  uint32_t grid_x;
  uint16_t grid_y, grid_z;
  uint16_t block_x, block_y, block_z;
  uint16_t shared_bytes;
  uint32_t depth;

  uint64_t blocks() const { return uint64_t{grid_x} * grid_y * grid_z; }
};

// A grid, a point in a stream, or a stream's or an event's handle. A grid's arguments follow it.
struct alignas(16) Record {
  Shape shape;
  Id parent;
  Id successor;  // in its stream; for a handle, the last record that it stands for
  Id held;       // a list of what may start once this one's blocks have finished
  Id next_held;
  uint32_t held_count;
  Id first_tail;
  Id last_tail;
  int32_t streams;  // of its children, that have not finished
  int32_t helpers;  // those who must leave it, beyond the first
  uint32_t next_chunk;
};
static_assert(sizeof(Record) == 64);

// These are CUDA's numbers.
enum class Status : uint32_t {
  success = 0,
  invalid_configuration = 9,
  too_deep = 65,
  full = 69,
  invalid_handle = 400,
};

// What a kernel asks for, before it is checked.
struct Request {
  uint32_t kernel;
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t shared_bytes;
  uint32_t max_threads;  // that the kernel allows
};

struct Failure {
  Status status;
  Request request;  // with no kernel if it was not a launch
  uint32_t max_shared_bytes;
};

// Tickets for a ring. Each has a cache line, and neither is ever reset.
struct Tickets {
  alignas(128) uint32_t head;
  alignas(128) uint32_t tail;
};

// All zeros between the host's launches.
struct Progress {
  alignas(128) uint64_t records_taken;  // for the first time
  alignas(128) uint32_t has_failed;
  uint32_t is_stopped;
  uint64_t refused_launches;
  Failure failure;  // the first
};

struct Control {
  Tickets ready;
  Tickets spare;
  Progress progress;
};

// Where a queue's parts are.
struct Storage {
  Control* control;
  uint64_t* ready;  // a ring of the records that may run
  uint64_t* spare;  // a ring of those that may be used again
  char* records;
  uint32_t ring_mask;
  uint32_t record_bytes;
  uint32_t capacity;
  uint32_t max_depth;
  uint32_t max_shared_bytes;  // dynamic, of a child
};

}  // namespace lanewise::nested
