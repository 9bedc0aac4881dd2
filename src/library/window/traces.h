#pragma once

// Finds what repeats in a stream of keys, and recognises it when it comes again. A trace is either
// several turns of a loop, or a stretch that has come twice between other traces or waits. The idea
// is that of Yadav et al., "Automatic Tracing in Task-Based Runtime Systems" (2025).

#include <array>
#include <unordered_set>

#include "window/sequence.h"

namespace lanewise::window {

struct Trace {
  std::vector<Key> keys;
  Key identity;  // a loop has the same wherever its turns are cut
  bool is_loop;
  int lateness = 0;  // rises when holding it back has left the device idle
  Sequence sequence;
};

class Traces {
 public:
  // Matching. `extend` is false, and changes nothing, if no trace goes on with that key.
  bool extend(Key key);
  bool may_grow() const;
  // The longest trace that the keys so far start with, or null.
  const std::shared_ptr<Trace>& longest() const { return longest_; }
  std::span<const std::shared_ptr<Trace>> candidates() const { return candidates_; }
  void restart();

  // Learning, from what became of the keys. No match may be under way.
  void note_single(Key key);
  void note_trace(const Trace& trace);
  void note_break();

  // It is never found again.
  void drop(const Trace& trace);

 private:
  static constexpr std::size_t longest_period = 256;

  void find_loop(Key key);
  void add_loop(std::span<const Key> turn);
  void add(std::vector<Key> keys, Key identity, bool is_loop);
  void end_stretch();

  std::vector<std::shared_ptr<Trace>> traces_;  // the newest last
  std::unordered_set<Key> known_;               // their identities, and those that were dropped
  std::unordered_set<Key> seen_once_;

  std::vector<std::shared_ptr<Trace>> candidates_;
  std::shared_ptr<Trace> longest_;
  std::size_t matched_ = 0;

  std::vector<Key> stretch_;  // its end, if it is long
  std::size_t stretch_length_ = 0;
  std::array<std::uint32_t, longest_period + 1> agreements_{};  // how long each period has held
  Key last_trace_ = 0;
  int repeats_ = 0;
};

}  // namespace lanewise::window
