#include "cpu/check/usage.h"

namespace lanewise::cpu::check {
namespace {

using protocol::CheckSite;

std::shared_ptr<audit::Allocation> allocation_around(std::uintptr_t begin, std::uintptr_t end) {
  auto found = audit::find_allocation(reinterpret_cast<const void*>(begin));
  return found && found->begin <= begin && end <= found->end ? found : nullptr;
}

}  // namespace

Usage::Usage(std::uintptr_t begin, std::uintptr_t end, bool may_be_written, bool is_trial)
    : begin(begin),
      end(end),
      may_be_written(may_be_written),
      allocation(allocation_around(begin, end)),
      was_initialized(!allocation || allocation->is_all_written()),
      is_trial_(is_trial) {}

audit::ByteMap& Usage::map_for(const CheckSite& site) {
  audit::Use use = site.effect == CheckSite::Effect::read ? audit::read : audit::write;
  if (site.effect == CheckSite::Effect::update && site.scope == CheckSite::Scope::device)
    use = audit::update;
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

bool Usage::is_any_initialized(std::uintptr_t address, std::size_t bytes) const {
  return was_initialized || allocation->is_any_written(address, bytes) ||
         has_used(audit::write, address, bytes);
}

bool Usage::absorb(const Usage& other) {
  const audit::Footprint::Part theirs = other.to_part();
  bool is_apart = true;
  for (const audit::Use use : audit::uses) {
    for (const audit::Use own : audit::uses) {
      if (!bytes_[own] || !audit::may_race(use, own)) continue;
      theirs.bytes[use].for_each_range([&](std::uintptr_t address, std::size_t bytes) {
        is_apart &= !has_used(own, address, bytes);
      });
    }
  }
  for (const audit::Use use : audit::uses) {
    if (!other.bytes_[use]) continue;
    if (!bytes_[use]) bytes_[use].emplace(begin, end);
    // The same whichever blocks come first.
    if (lines_[use].empty() || other.lines_[use] < lines_[use]) lines_[use] = other.lines_[use];
    theirs.bytes[use].for_each_range([&](std::uintptr_t address, std::size_t bytes) {
      bytes_[use]->set(address, bytes);
      if (use != audit::read) note_write(address, bytes);
    });
  }
  if (other.steering_ && !steering_) steering_.emplace(begin, end);
  other.steering().for_each_range(
      [&](std::uintptr_t address, std::size_t bytes) { steering_->set(address, bytes); });
  return is_apart;
}

audit::Footprint::Part Usage::to_part() const {
  audit::Footprint::Part part{.begin = begin, .end = end, .lines = lines_};
  for (const audit::Use use : audit::uses) {
    if (bytes_[use]) part.bytes[use] = bytes_[use]->to_set();
  }
  return part;
}

}  // namespace lanewise::cpu::check
