#pragma once

// A graph's nodes, with their accesses tied to its allocations.

#include <deque>
#include <map>
#include <memory>

#include "analysis/element_space.h"
#include "fusion/model/kernel_code.h"
#include "fusion/model/ranges.h"
#include "protocol/fusion.h"

namespace lanewise::fusion {

using analysis::Obstacle;
using analysis::Stripe;

// What launches that differ only in their buffers and floating-point arguments have in common.
struct LaunchAnalysis {
  LaunchAnalysis(const KernelCode& code, const analysis::LaunchValues& values);

  analysis::LaunchForms forms;
  std::vector<analysis::Site> sites;
  double operations;
  std::optional<analysis::ElementSpace> by_iteration;
  std::optional<analysis::ElementSpace> by_thread;
};

constexpr unsigned max_instructions = 4000;  // of a fused kernel
constexpr std::size_t max_accesses =
    512;  // of one of its parts, since proofs compare them in pairs

struct Node;
struct Chain;

// One access of a node to one allocation. Offsets count from the start of the allocation.
struct Touch {
  Node* node = nullptr;
  const analysis::Site* site = nullptr;  // null for what a recomputed producer reads
  unsigned input = 0;
  ByteRange range;
  bool reads = false;
  bool writes = false;
  double bytes = 0;  // moved by all threads, repeats included
  std::optional<Stripe> by_element;
  std::optional<Stripe> by_block;
  bool is_through_texture = false;
  const analysis::ElementSite* in_map = nullptr;  // if the node is one, and the access is its own

  // What fusion has made of it.
  enum class Source { memory, recomputed_or_memory, recomputed } source = Source::memory;
  bool is_forwarded = false;        // always reads a value that the thread still holds
  bool is_dead = false;             // nobody reads what it stores
  std::optional<unsigned> staging;  // it goes to shared memory; in Group::staged
  const void* cell = nullptr;       // touches with the same one see each other without memory

  bool is_plain() const { return site && site->access->is_plain && source == Source::memory; }
  bool reads_memory() const {
    return reads && source != Source::recomputed && !is_forwarded && !staging;
  }
  bool writes_memory() const { return writes && !is_dead && !staging; }
  llvm::Instruction& instruction() const { return *site->access->instruction; }
  std::string line() const { return site ? site->access->line : ""; }
};

// Loads in one basic block that take their values from one element of a map, computed on the spot.
struct Recomputation {
  struct Load {
    unsigned touch;
    unsigned cell;        // of the producer
    std::int64_t origin;  // where it would read for element 0
  };

  std::shared_ptr<const Chain> producer;
  llvm::SmallVector<Load, 4> loads;
  // If the producer is sure to store the element: all that it is sure to.
  const analysis::Elements* within = nullptr;
};

struct Node {
  std::uint32_t index = 0;
  // Copies and fills are launches of kernels of our own. Null for work that has no IR.
  const KernelCode* code = nullptr;
  bool is_transfer = false;
  protocol::LaunchNode launch;
  const LaunchAnalysis* analysis = nullptr;
  const analysis::ElementSpace* space = nullptr;            // if it is a map
  std::vector<std::optional<protocol::Address>> addresses;  // by input
  std::optional<Obstacle> obstacle;                         // to any fusion
  bool reads_anywhere = false;
  bool writes_anywhere = false;

  // These grow as producers are recomputed in the node.
  std::vector<Touch> touches;
  std::vector<Recomputation> recomputations;
  double operations = 0;
  unsigned instruction_count = 0;

  const analysis::KernelSummary& summary() const { return *code->summary; }
  // The part of the packed arguments that an input stands for.
  protocol::PackedArguments argument(unsigned input) const;
};

class Graph {
 public:
  // Without `find_maps`, no node has an element space.
  Graph(llvm::LLVMContext& context, const protocol::GraphDescription& description, bool find_maps);

  const std::vector<protocol::Allocation>& allocations() const { return description_.allocations; }
  std::deque<Node>& nodes() { return nodes_; }

 private:
  enum class Pointer { null, buffer, unknown };
  struct Version {
    KernelCode code;
    std::vector<Pointer> pointers;
  };

  const KernelCode& code_for(const protocol::LaunchNode& launch);
  void bind(Node& node, const KernelCode& code, const protocol::GraphProgram* program);
  void add_touches(Node& node) const;
  void add_transfer(Node& node, const protocol::GraphNode& transfer);

  llvm::LLVMContext& context_;
  const protocol::GraphDescription& description_;
  bool find_maps_;
  std::map<std::uint32_t, std::deque<Version>> kernels_;
  std::map<std::pair<bool, std::int64_t>, KernelCode> transfer_kernels_;
  std::map<std::pair<const KernelCode*, analysis::LaunchValues>, LaunchAnalysis> analyses_;
  std::vector<std::int64_t> element_bytes_;  // by allocation, as launches use it; or 0
  std::deque<Node> nodes_;
};

inline std::array<std::int64_t, 3> to_array(const Dim3& dim) { return {dim.x, dim.y, dim.z}; }

// A constant argument's value as a signed number.
std::optional<std::int64_t> constant_integer(const protocol::PackedArguments& argument);

}  // namespace lanewise::fusion
