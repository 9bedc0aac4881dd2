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
  std::optional<int> coarsening;  ///< neighbouring threads that one plays: a power of two, 1 to 16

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

/// Something that the compiler noticed about a line of a kernel, such as a load that gathers.
struct Remark {
  std::string place;  ///< "file:line"
  std::string text;

  bool operator==(const Remark&) const = default;
};

}  // namespace lanewise
