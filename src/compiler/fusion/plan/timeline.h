#pragma once

#include "fusion/model/group.h"

namespace lanewise::fusion {

// Which groups read and write each byte, in a run and from one run to the next. Groups are known by
// their position in the order in which they run.
class Timeline {
 public:
  Timeline(llvm::ArrayRef<Group> groups, llvm::ArrayRef<protocol::Allocation> allocations);

  // The later groups that may read what this one writes to the range. Nothing if someone else may
  // too, such as the host or the next run, or if there are more than `most`.
  std::optional<std::vector<std::uint32_t>> readers(std::uint32_t writer, ByteRange range,
                                                    std::size_t most) const;
  // By a group after `after`, up to and including `through`.
  bool is_written(const ByteRange& range, std::uint32_t after, std::uint32_t through) const;
  // The allocations of which a run may read a byte that it has not written.
  std::vector<bool> find_carried_allocations() const;
  // The group will not run.
  void forget_reads(std::uint32_t group) { is_forgotten_[group] = true; }

 private:
  enum class Kind { read, write, overwrite, patch };
  struct Event {
    std::uint32_t group;
    Kind kind;
    ByteRange range;
  };

  llvm::ArrayRef<Cluster<Event>> clusters_in(const ByteRange& range) const;

  // Whether the later group is sure to write all that the writer may within the range.
  bool is_patched_over(std::uint32_t writer, std::uint32_t later, const ByteRange& range) const;

  std::vector<std::vector<Patch>> stored_, patched_;  // by group
  llvm::ArrayRef<protocol::Allocation> allocations_;
  std::vector<Cluster<Event>> clusters_;  // by address
  std::vector<std::uint32_t> read_anywhere_;
  std::vector<std::uint32_t> write_anywhere_;
  std::vector<bool> is_forgotten_;
};

}  // namespace lanewise::fusion
