#pragma once

#include <optional>

#include "cpu/audit/allocations.h"
#include "cpu/audit/operation.h"
#include "protocol/checks.h"

namespace lanewise::cpu::check {

// Which bytes of one buffer or variable a launch has used.
class Usage {
 public:
  // A trial's writes may be undone, so they initialise memory only when another absorbs them.
  Usage(std::uintptr_t begin, std::uintptr_t end, bool may_be_written, bool is_trial);

  const std::uintptr_t begin;
  const std::uintptr_t end;
  const bool may_be_written;
  const std::shared_ptr<audit::Allocation> allocation;  // if it is a whole program's
  const bool was_initialized;

  // These two must be told of each access from a site.
  audit::ByteMap& map_for(const protocol::CheckSite& site);
  audit::ByteMap* steering_for(const protocol::CheckSite& site);

  bool is_any_initialized(std::uintptr_t address, std::size_t bytes) const;
  void note_write(std::uintptr_t address, std::size_t bytes) const {
    if (!is_trial_ && !was_initialized) allocation->note_write(address, bytes);
  }
  // Adds what other blocks have used. False if they race with these.
  bool absorb(const Usage& other);

  audit::Footprint::Part to_part() const;
  audit::ByteSet steering() const { return steering_ ? steering_->to_set() : audit::ByteSet(); }

 private:
  bool has_used(audit::Use use, std::uintptr_t address, std::size_t bytes) const {
    return bytes_[use] && bytes_[use]->find(address, address + bytes, true) != address + bytes;
  }

  bool is_trial_;
  std::array<std::optional<audit::ByteMap>, audit::uses.size()> bytes_;
  std::array<std::string, audit::uses.size()> lines_;
  std::optional<audit::ByteMap> steering_;
};

}  // namespace lanewise::cpu::check
