#pragma once

#include <array>
#include <deque>
#include <queue>
#include <unordered_map>

#include "cpu/check/threads.h"

namespace lanewise::cpu::check {

// What threads have learnt through fences and atomics. A vector clock for each of a million threads
// would be too large, so knowledge is a node of one shared graph, which is searched, newest first,
// only for a conflict that no barrier explains.
class Releases {
 public:
  using Knowledge = std::uint32_t;  // 0 for none
  using Sources = std::array<Knowledge, 3>;

  enum class Group : std::uint8_t { thread, warp, block };
  // The accesses of a thread, or of its warp or block, that come before a tick are done.
  struct Fact {
    ThreadId thread = 0;
    Group group = Group::thread;
    Tick within_block = 0;
    Tick everywhere = 0;
  };

  Knowledge add(Knowledge earlier, const Fact& fact, Tick now);
  Knowledge join(Knowledge a, Knowledge b, Tick now);

  // Whether a thread of `block` that knows the sources comes after `access`.
  bool cover(const Sources& sources, std::uint64_t block, const Access& access);

 private:
  struct Node {
    Fact fact;
    Tick created = 0;
    std::array<Knowledge, 2> parents{};
  };

  // It is kept, since the threads of a block ask many questions of the same source.
  struct Search {
    Knowledge source = 0;
    std::uint64_t block = 0;
    std::priority_queue<Knowledge> frontier;
    Knowledge last_visited = 0;
    std::unordered_map<std::uint64_t, Tick> done_before;  // by group
    std::unordered_map<std::uint64_t, Tick> published;    // by block
  };

  Knowledge append(const Node& node);
  bool cover(Search& search, const Access& access) const;
  void visit_next(Search& search) const;

  std::deque<Node> nodes_{1};
  std::array<Search, std::tuple_size_v<Sources>> searches_;
};

}  // namespace lanewise::cpu::check
