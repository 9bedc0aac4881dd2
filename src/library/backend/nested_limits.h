#pragma once

// The host's side of a queue of nested launches: its size, and what to say when it refuses one.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "abi/nested/records.h"

namespace lanewise::nested {

struct Limits {
  // Throws a UsageError for a bad setting.
  static Limits from_environment();

  std::uint32_t capacity = 1 << 20;
  std::uint32_t max_depth = 1 << 16;

  bool operator==(const Limits&) const = default;
};

// How a queue lies in one block of memory.
class Layout {
 public:
  // For children with up to that many bytes of arguments.
  Layout(const Limits& limits, std::size_t argument_bytes);

  const Limits& limits() const { return limits_; }
  std::size_t record_bytes() const { return record_bytes_; }
  std::size_t bytes() const { return records_offset() + record_bytes_ * (limits_.capacity + 1); }
  // This much of the start must be zero before the first use. It is the same for equal limits.
  std::size_t cleared_bytes() const { return records_offset() + sizeof(Record); }
  // Whether this queue can use the memory of one that was laid out as `earlier`.
  bool fits_in(const Layout& earlier) const {
    return limits_ == earlier.limits_ && record_bytes_ <= earlier.record_bytes_;
  }

  Storage place_at(void* address) const;
  [[noreturn]] void fail_to_allocate(const std::string& kernel) const;

 private:
  std::size_t records_offset() const { return sizeof(Control) + 2 * ring_slots_ * 8; }

  Limits limits_;
  std::size_t record_bytes_;
  std::size_t ring_slots_;
};

// Why a launch of `kernel` by the host is incomplete.
std::string describe(const Failure& failure, const Limits& limits, const std::string& kernel,
                     const std::function<std::string(std::uint32_t id)>& name_of_child);

}  // namespace lanewise::nested
