#pragma once

#include <optional>
#include <string>

namespace lanewise {

/// The choices that shape a kernel's code. None changes a result.
///
/// In a request, an empty field leaves the choice to the planner, and a value is followed as far as
/// the kernel allows. In a plan, the fields that apply to the device say what was really done.
struct CodeChoices {
  // On the CPU's vector engine:
  std::optional<int> vector_bits;        ///< picks the instruction set: 128, 256 or 512
  std::optional<int> lanes;              ///< threads run in each step: a power of two, 1 to 128
  std::optional<int> unroll;             ///< copies of the body in each innermost loop, 1 to 16
  std::optional<int> prefetch_distance;  ///< bytes to fetch ahead of a stream of accesses, or 0
  std::optional<bool> speculation;       ///< check bounds once for a tile, then run without masks
  std::optional<bool> wide_access;       ///< one access and shuffles for structs and columns
  std::optional<bool> streaming_stores;  ///< write large outputs past the caches
  std::optional<bool> private_atomics;   ///< combine the atomics of lanes that share an address
  std::optional<bool> loop_reordering;   ///< walk a grid-stride loop's memory in order

  // On a GPU:
  std::optional<int> coarsening;  ///< neighbouring threads that one runs: a power of two, 1 to 16

  bool operator==(const CodeChoices&) const = default;
};

/// The order in which the CPU starts a grid's blocks.
enum class BlockOrder {
  row_major,  ///< along x, then y, then z
  tiled,      ///< in squares, so that neighbours along y find each other's data in the caches
};

/// The choices that share a launch among the CPU's threads. They need no new code.
struct DispatchChoices {
  std::optional<int> threads;          ///< the most that work on it, the caller's included
  std::optional<int> blocks_per_task;  ///< how many a thread takes at a time
  std::optional<BlockOrder> block_order;

  bool operator==(const DispatchChoices&) const = default;
};

/// How a GPU's multiprocessors split their memory between shared memory and the L1 cache.
enum class CachePreference { none, shared, l1, equal };

/// How a launch's blocks reach the processors.
enum class Scheduling {
  standard,    ///< "default" as text: as the hardware or the planner hands them out
  persistent,  ///< a resident grid loops over them; on the CPU, one fixed chunk for each thread
  dynamic,  ///< a resident grid takes them from a counter; on the CPU, threads steal small chunks
};

/// Advice on how to run a launch. None changes a result, and a plan says why any was ignored.
struct LaunchHints {
  std::optional<CachePreference> cache;
  std::optional<std::string> persist;  ///< a pointer parameter whose memory should stay in L2
  std::optional<int> persist_bytes;    ///< how much of it; by default, as much as the GPU allows
  std::optional<Scheduling> scheduling;
  std::optional<int> priority;  ///< against other streams' work: 0 is usual, and higher goes first

  bool operator==(const LaunchHints&) const = default;
};

struct IgnoredHint {
  std::string name;  ///< such as "scheduling"
  std::string reason;

  bool operator==(const IgnoredHint&) const = default;
};

/// Something that the compiler noticed about a line of a kernel, such as a load that gathers.
struct Remark {
  std::string place;  ///< "file:line"
  std::string text;

  bool operator==(const Remark&) const = default;
};

}  // namespace lanewise
