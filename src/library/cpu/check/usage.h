#pragma once

#include <optional>

#include "cpu/audit/allocations.h"
#include "cpu/audit/operation.h"
#include "protocol/checks.h"

namespace lanewise::cpu::check {

// Which bytes of one buffer or variable a launch has used.
class Usage {
 public:
  Usage(std::uintptr_t begin, std::uintptr_t end, bool may_be_written);

  const std::uintptr_t begin;
  const std::uintptr_t end;
  const bool may_be_written;
  const std::shared_ptr<audit::Allocation> allocation;  // if it is a whole program's
  const bool was_initialized;

  // These two must be told of each access from a site.
  audit::ByteMap& map_for(const protocol::CheckSite& site);
  audit::ByteMap* steering_for(const protocol::CheckSite& site);

  audit::Footprint::Part to_part() const;
  audit::ByteSet steering() const { return steering_ ? steering_->to_set() : audit::ByteSet(); }

 private:
  std::array<std::optional<audit::ByteMap>, audit::uses.size()> bytes_;
  std::array<std::string, audit::uses.size()> lines_;
  std::optional<audit::ByteMap> steering_;
};

}  // namespace lanewise::cpu::check
