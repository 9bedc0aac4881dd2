#pragma once

// Nodes that will run as one kernel.

#include <set>

#include "fusion/model/node.h"

namespace lanewise::fusion {

using protocol::FusionForm;

// Memory that belongs to one element, which its thread keeps in registers while it works on it.
struct Cell {
  struct Use {
    Touch* touch;
    std::int64_t origin;  // where it goes for element 0
    const analysis::ElementSite* when;
  };

  ByteRange range;  // of all elements
  Stripe stripe;
  llvm::SmallVector<Use, 4> uses;  // in the order in which they run
};

// Maps that one thread runs for one element, one after another.
struct Chain {
  std::vector<Node*> nodes;
  std::vector<Cell> cells;

  std::int64_t elements() const;
};

// A chain that runs inside another kernel, just before or after that kernel's own accesses to the
// same element.
struct Attachment {
  Chain chain;
  bool is_before = false;
  const Touch* anchor() const { return &host->touches[anchor_index]; }
  Node* host = nullptr;
  unsigned anchor_index = 0;  // an access that is made once for each element
  analysis::ElementSite reached{.is_certain = true};  // for which elements the anchor is

  // Where one of the host's accesses goes, as a stripe over the chain's elements. Nothing unless
  // the access is made by the thread that runs the chain for that element.
  std::optional<Stripe> stripe_of(const Touch& access, std::int64_t stride) const;
};

// What a block does between two barriers: a kernel as it was written, with its attachments, or a
// chain over `window` elements for each block.
struct Stage {
  Node* host = nullptr;
  std::vector<Attachment> attachments;
  Chain chain;
  std::int64_t window = 0;
};

// The same bytes of each of some elements, such as the interior of a padded array.
struct Patch {
  ByteRange range;
  std::optional<Stripe> stripe;  // if it is unknown, the patch is any part of the range
  const analysis::Elements* elements = nullptr;

  bool contains(const Patch& other) const {
    return stripe && other.stripe && range.allocation == other.range.allocation &&
           stripe->stride == other.stripe->stride && stripe->begin <= other.stripe->begin &&
           other.stripe->end <= stripe->end && elements->contains(*other.elements);
  }
};

struct Group {
  std::vector<Stage> stages;
  Dim3 grid, block;  // unless it is a map, which takes any shape
  std::set<FusionForm> forms;
  std::vector<Stripe> staged;  // bytes that each block keeps in shared memory instead
  std::optional<Obstacle> why_not_recomputed;
  bool runs_backwards = false;  // a map whose first blocks take its last elements

  // Set by `trace_values`.
  protocol::Footprint footprint;
  std::vector<ByteRange> inputs;       // may be read before the group has written them
  std::vector<ByteRange> overwritten;  // every byte, in every run
  std::vector<Patch> stored;           // all that it may write
  std::vector<Patch> patched;          // written in every run, although they have gaps

  static Group of(Node& node);
  static Group as_launched(Node& node);
  bool is_map() const { return stages.size() == 1 && !stages[0].host && stages[0].window == 0; }
  const Chain& chain() const { return stages.front().chain; }
  // A single launch that nothing has been fused with.
  bool is_alone() const { return forms.empty(); }
};

// What each block touches through one of a stage's accesses.
std::optional<Stripe> by_block(const Stage& stage, const Touch& touch);

std::uint64_t static_shared_bytes(const Group& group);
std::uint64_t dynamic_shared_bytes(const Group& group);

// These are in the order in which they run, and leave out what is recomputed.
std::vector<Node*> nodes_of(const Stage& stage);
std::vector<Node*> nodes_of(const Group& group);
std::vector<Touch*> touches_of(llvm::ArrayRef<Node*> nodes);

// The nodes, and all that are recomputed in them, each once.
std::vector<Node*> with_producers(llvm::ArrayRef<Node*> nodes);

// How the nodes' code treats denormal numbers, which is a property of a whole kernel. Nothing if
// they only move bytes.
std::optional<llvm::DenormalMode> float_mode(llvm::ArrayRef<Node*> nodes);
bool have_same_float_mode(llvm::ArrayRef<Node*> a, llvm::ArrayRef<Node*> b);

std::vector<std::vector<std::uint32_t>> find_dependencies(llvm::ArrayRef<Group> groups);

}  // namespace lanewise::fusion
