#pragma once

// What the compiler is asked about a graph: what each node touches, and how to fuse the nodes.
// Nothing here holds an address, so equal graphs give equal bytes.
//
// Both replies assume only what `Allocation` says. They stay true when buffers are exchanged, as
// long as each allocation keeps its size and alignment, and none that is written overlaps another.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "lanewise/dim3.h"
#include "lanewise/operation_kind.h"
#include "lanewise/signature.h"
#include "protocol/footprint.h"
#include "protocol/sweep.h"
#include "protocol/variant.h"

namespace lanewise::protocol {

// A buffer with all its views, or a program's variable. Kernels stay inside it.
struct Allocation {
  std::int64_t bytes = 0;
  std::uint32_t alignment = 1;  // of its first byte; more than 16 makes no difference
  // Nothing but the graph's nodes reads it. Its contents still carry over from run to run if a node
  // may read a byte that the same run has not written.
  bool is_scratch = false;

  void serialize(auto& archive) { archive(bytes, alignment, is_scratch); }
};

struct Address {
  std::uint32_t allocation = 0;
  std::int64_t offset = 0;

  auto operator<=>(const Address&) const = default;
  void serialize(auto& archive) { archive(allocation, offset); }
};

// Part of a value that may change between runs. The asker numbers these values as it likes; equal
// numbers mean equal bytes. An address outside every allocation is passed as one of them.
struct RunTimeBytes {
  std::uint32_t value = 0;
  std::uint32_t offset = 0;
  std::uint32_t size = 0;

  auto operator<=>(const RunTimeBytes&) const = default;
  void serialize(auto& archive) { archive(value, offset, size); }
};

// The memory behind the handle of a texture or a surface. The handle itself is a run-time value.
struct TextureArgument {
  ByteRange memory;
  std::uint32_t format = 0;  // as in TextureFact

  bool operator==(const TextureArgument&) const = default;
  void serialize(auto& archive) { archive(memory, format); }
};

// A kernel's packed arguments, with zeros where the first two maps say what to write before a run.
struct PackedArguments {
  std::string bytes;
  std::map<std::uint32_t, Address> pointers;  // by place in `bytes`; those inside structs too
  std::map<std::uint32_t, RunTimeBytes> run_time;
  std::map<std::uint32_t, TextureArgument> textures;

  bool operator==(const PackedArguments&) const = default;
  void serialize(auto& archive) { archive(bytes, pointers, run_time, textures); }
};

struct LaunchNode {
  std::uint32_t kernel = 0;  // in GraphDescription::kernels or, for a step, in FusionPlan::kernels
  Dim3 grid;
  Dim3 block;
  std::uint64_t shared_bytes = 0;  // dynamic
  PackedArguments arguments;

  void serialize(auto& archive) { archive(kernel, grid, block, shared_bytes, arguments); }
};

struct CopyNode {
  Address to;
  Address from;
  std::int64_t bytes = 0;

  void serialize(auto& archive) { archive(to, from, bytes); }
};

struct FillNode {
  Address to;
  std::int64_t bytes = 0;
  std::string pattern;  // repeated; its size divides `bytes`

  void serialize(auto& archive) { archive(to, bytes, pattern); }
};

// A bare footprint stands for work with no IR, such as an NVRTC kernel or a copy to the host.
using GraphNode = std::variant<LaunchNode, CopyNode, FillNode, Footprint>;

struct GraphProgram {
  std::map<std::string, std::uint32_t> variables;  // the allocation of each, by symbol

  void serialize(auto& archive) { archive(variables); }
};

struct GraphKernel {
  std::uint32_t program = 0;
  std::string symbol;
  std::string bitcode;
  // The __constant__ variables whose bytes follow its launches' own arguments, and their places.
  std::map<std::string, std::uint32_t> constants;

  void serialize(auto& archive) { archive(program, symbol, bitcode, constants); }
};

// The result is that of running the nodes one after another.
struct GraphDescription {
  std::vector<GraphProgram> programs;
  std::vector<GraphKernel> kernels;  // each once
  std::vector<Allocation> allocations;
  std::vector<GraphNode> nodes;
  // Each pointer's allocation was found from its address. That is wrong for one such as `p -
  // first`, which the kernel's indices bring back to where it belongs.
  bool has_raw_pointers = false;

  void serialize(auto& archive) {
    archive(programs, kernels, allocations, nodes, has_raw_pointers);
  }
};

// What a launch does through one pointer argument or variable. An unused range is empty.
struct PointerUse {
  std::uint32_t place = 0;  // the key in PackedArguments::pointers, unless it is a variable
  std::string variable;     // its symbol
  ByteRange read;
  ByteRange written;
  AccessPattern pattern = AccessPattern::unknown;

  void serialize(auto& archive) { archive(place, variable, read, written, pattern); }
};

struct NodeAnalysis {
  Footprint footprint;
  std::vector<PointerUse> pointers;  // for a launch, those that it uses
  OperationKind kind = OperationKind::custom;
  AccessPattern pattern = AccessPattern::unknown;
  double operations = 0;  // an estimate over all threads, in simple instructions
  double bytes = 0;       // read plus written, counting each byte once

  void serialize(auto& archive) { archive(footprint, pointers, kind, pattern, operations, bytes); }
};

struct AnalysisRequest {
  using Reply = std::vector<NodeAnalysis>;  // one for each node

  GraphDescription graph;

  void serialize(auto& archive) { archive(graph); }
};

enum class FusionForm {
  same_thread,
  same_block,
  producer_into_consumer,
  consumer_into_producer,
  side_by_side,
};

// An ordinary kernel, for Backend::compile and Backend::load. It has no hidden parameters and no
// copies of __constant__ data: the variables that it uses are among its steps' pointers.
struct FusedKernel {
  Variant variant;
  Signature signature;  // the name, and where the parameters lie

  void serialize(auto& archive) { archive(variant, signature); }
};

struct FusionStep {
  // The nodes whose work it does, in rising order. A recomputed node may be in several steps.
  std::vector<std::uint32_t> nodes;
  std::optional<LaunchNode> launch;  // if absent, the step is its one node, unchanged
  std::vector<FusionForm> forms;     // none for a single launch that was only specialised
  Footprint footprint;
  double bytes_saved = 0;
  std::optional<Sweep> sweep;  // if a CPU may run it tile by tile with its neighbours

  void serialize(auto& archive) { archive(nodes, launch, forms, footprint, bytes_saved, sweep); }
};

// Why a node is not in the same step as an earlier one that it depends on.
struct FusionRefusal {
  std::uint32_t earlier = 0;
  std::uint32_t later = 0;
  std::string reason;
  std::string source_line;  // "file:line", or empty

  void serialize(auto& archive) { archive(earlier, later, reason, source_line); }
};

enum class AllocationFate {
  kept,       // not scratch, or its contents carry over between runs
  temporary,  // needs memory only from the first step that touches it to the last
  vanished,   // no step has a pointer to it
};

struct FusionPlan {
  std::vector<FusedKernel> kernels;  // steps with the same code share one
  // In an order in which they may run. A node that is in none wrote only what nobody reads.
  std::vector<FusionStep> steps;
  std::vector<FusionRefusal> refusals;
  std::vector<AllocationFate> allocations;

  void serialize(auto& archive) { archive(kernels, steps, refusals, allocations); }
};

struct FusionRequest {
  using Reply = FusionPlan;

  GraphDescription graph;
  // These choose the costs and block shapes. They name a class of device, so that a plan which was
  // cached on one machine, or for an absent GPU, serves others.
  int compute_capability = 0;  // 0 for a CPU
  int cpu_threads = 0;
  std::uint32_t max_argument_bytes = 32764;
  std::string dump_folder;  // if set, receives the groups after each pass

  void serialize(auto& archive) {
    archive(graph, compute_capability, cpu_threads, max_argument_bytes, dump_folder);
  }
};

}  // namespace lanewise::protocol
