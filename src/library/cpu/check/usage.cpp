#include "cpu/check/usage.h"

namespace lanewise::cpu::check {
namespace {

using protocol::CheckSite;

std::shared_ptr<audit::Allocation> allocation_around(std::uintptr_t begin, std::uintptr_t end) {
  auto found = audit::find_allocation(reinterpret_cast<const void*>(begin));
  return found && found->begin <= begin && end <= found->end ? found : nullptr;
}

}  // namespace

Usage::Usage(std::uintptr_t begin, std::uintptr_t end, bool may_be_written)
    : begin(begin),
      end(end),
      may_be_written(may_be_written),
      allocation(allocation_around(begin, end)),
      was_initialized(!allocation || allocation->is_all_written()) {}

audit::ByteMap& Usage::map_for(const CheckSite& site) {
  audit::Use use = site.effect == CheckSite::Effect::read ? audit::read : audit::write;
  if (site.effect == CheckSite::Effect::update) use = audit::update;
  if (!bytes_[use]) {
    bytes_[use].emplace(begin, end);
    lines_[use] = site.line;
  }
  return *bytes_[use];
}

audit::ByteMap* Usage::steering_for(const CheckSite& site) {
  if (!site.steers) return nullptr;
  return steering_ ? &*steering_ : &steering_.emplace(begin, end);
}

audit::Footprint::Part Usage::to_part() const {
  audit::Footprint::Part part{.begin = begin, .end = end, .lines = lines_};
  for (const audit::Use use : audit::uses) {
    if (bytes_[use]) part.bytes[use] = bytes_[use]->to_set();
  }
  return part;
}

}  // namespace lanewise::cpu::check
