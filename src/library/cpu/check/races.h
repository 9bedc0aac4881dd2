#pragma once

#include "cpu/check/bounds.h"
#include "cpu/check/ordering.h"
#include "cpu/check/shadow.h"

namespace lanewise::cpu::check {

// Finds races, and reads of memory that nothing has written or whose copy is not done.
//
// Each cell remembers its last write and, as in Flanagan and Freund's FastTrack (2009), only the
// reads that may still matter; here at most two, which are as far apart as possible.
class Races {
 public:
  Races(Ordering& ordering, Findings& findings) : ordering_(ordering), findings_(findings) {}

  void before_access(Ordering::Block& block, const Request& request, const Region& region);
  // Says whether the last access changed memory.
  bool after_write();

  // See abi::check_copies.
  void wait_for_copies(Ordering::Block& block, ThreadId thread, std::uint32_t groups_left);
  // Whether some writes were no race only because they changed nothing.
  bool has_excused_writes() const { return has_excused_writes_; }
  void forget(std::uintptr_t begin, std::uintptr_t end) { shadow_.forget(begin, end); }

 private:
  using Cell = Shadow::Cell;
  using Site = protocol::CheckSite;

  Access recall(Cell cell, Slot slot) const;
  bool conflicts(const Access& earlier);
  bool has_observed_marked_write(Cell cell);
  bool visit(Cell cell);
  void check(const Access& earlier);
  void add_read(Cell cell, Slot slot, Slot other_slot);
  void report_race(Actor earlier);
  void report_uninitialized();
  void note_usage(Usage& usage);
  std::string describe_pair(Actor earlier) const;

  Ordering& ordering_;
  Findings& findings_;
  Shadow shadow_;
  bool has_excused_writes_ = false;

  // The access in hand.
  Ordering::Block* block_ = nullptr;
  Request request_{};
  Region region_;
  const Site* site_ = nullptr;
  Actor unordered_writer_;
  std::vector<std::byte> old_bytes_;
};

}  // namespace lanewise::cpu::check
