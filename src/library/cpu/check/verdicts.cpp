#include "cpu/check/verdicts.h"

#include <algorithm>

#include "support/digest.h"

namespace lanewise::cpu::check {
namespace {

using backend::AddressMap;

// Counted and not timed, so that every run takes the same way.
constexpr std::uint64_t accesses_worth_compiling = 500'000;
constexpr std::size_t most_memory_bytes = 64 << 20;

std::string key_of(const Verdicts::Launch& launch) {
  std::string key(bytes_of(launch.config.grid));
  key.append(bytes_of(launch.config.block)).append(bytes_of(launch.config.shared_bytes));
  for (const auto [offset, count] : launch.code.checks->tables.steering->arguments)
    key.append(reinterpret_cast<const char*>(launch.arguments) + offset, count);
  return key;
}

CacheKey digest_of(const std::vector<audit::ByteSet>& sets) {
  constexpr std::size_t longest_copied = 256;
  std::string parts;
  for (const audit::ByteSet& set : sets) {
    set.for_each_range([&](std::uintptr_t address, std::size_t count) {
      const std::string_view bytes(reinterpret_cast<const char*>(address), count);
      parts += count <= longest_copied ? bytes : bytes_of(digest(bytes));
    });
  }
  return digest(parts);
}

bool is_changed_by(const audit::ByteSet& bytes, const audit::Footprint& footprint) {
  return std::ranges::any_of(footprint.parts, [&](const audit::Footprint::Part& part) {
    return bytes.first_common(part.bytes[audit::write]) ||
           bytes.first_common(part.bytes[audit::update]);
  });
}

}  // namespace

bool Verdicts::Verdict::still_holds(const std::vector<AddressMap::Range>& buffers) const {
  const auto exists = [&](const audit::Footprint::Part& part) {
    return std::ranges::count(
               std::ranges::equal_range(buffers, part.begin, {}, &AddressMap::Range::begin),
               part.end, &AddressMap::Range::end) > 0;
  };
  const auto is_as_it_was = [](const auto& entry) {
    return !entry.first->is_retired && entry.first->epoch() == entry.second;
  };
  return std::ranges::all_of(footprint->parts, exists) &&
         std::ranges::all_of(epochs, is_as_it_was) && digest_of(steering) == steering_digest;
}

std::optional<Verdicts::Repeat> Verdicts::find(const Launch& launch,
                                               const std::vector<AddressMap::Range>& buffers) {
  if (!launch.code.checks->tables.steering) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  const auto found = by_key_.find(key_of(launch));
  if (found == by_key_.end() || !found->second->still_holds(buffers)) return std::nullopt;
  repeated_accesses_ += found->second->accesses;
  if (repeated_accesses_ < accesses_worth_compiling) return std::nullopt;
  if (!unchecked_) unchecked_ = launch.code.load_unchecked();
  if (unchecked_->variables != launch.code.variables) return std::nullopt;
  return Repeat{static_cast<const CpuCode*>(unchecked_.get()), found->second->footprint};
}

std::shared_ptr<const audit::Footprint> Verdicts::add(const Launch& launch,
                                                      const LaunchMemory& memory) {
  const auto footprint = std::make_shared<audit::Footprint>();
  footprint->signals = memory.signals;
  Verdict verdict{.footprint = footprint, .accesses = memory.accesses};
  std::size_t bytes = sizeof verdict;
  for (const auto& [range, usage] : memory.usages()) {
    for (const audit::ByteSet& set : footprint->parts.emplace_back(usage.to_part()).bytes)
      bytes += sizeof set + set.memory_bytes();
    if (usage.allocation) verdict.epochs.emplace_back(usage.allocation, usage.allocation->epoch());
    if (audit::ByteSet steering = usage.steering(); !steering.empty()) {
      bytes += steering.memory_bytes();
      verdict.steering.push_back(std::move(steering));
    }
  }
  if (!memory.may_repeat_verdict || !launch.code.checks->tables.steering ||
      !launch.code.load_unchecked || std::ranges::any_of(verdict.steering, [&](const auto& each) {
        return is_changed_by(each, *footprint);
      }))
    return footprint;
  verdict.steering_digest = digest_of(verdict.steering);
  const std::scoped_lock lock(mutex_);
  memory_bytes_ += bytes;
  if (memory_bytes_ > most_memory_bytes) {
    by_key_.clear();
    memory_bytes_ = bytes;
  }
  by_key_[key_of(launch)] = std::make_shared<Verdict>(std::move(verdict));
  return footprint;
}

}  // namespace lanewise::cpu::check
