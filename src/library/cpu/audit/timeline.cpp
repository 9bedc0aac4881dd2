#include "cpu/audit/timeline.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <mutex>
#include <ranges>

#include "cpu/audit/host_accesses.h"

namespace lanewise::cpu::audit {
namespace {

// Of each timeline's operations that the host has not waited for.
constexpr std::size_t most_remembered = 256;

struct History {
  std::mutex mutex;  // taken after that of the pages
  Serial now = 0;
  std::map<Serial, std::shared_ptr<Operation>> running;
  std::map<std::uint64_t, std::deque<std::shared_ptr<Operation>>> ended;  // by timeline
};

History& history() {
  static History& instance = *new History;
  return instance;
}

bool covers(const Clock& clock, const Operation& operation) {
  const auto found = clock.find(operation.timeline);
  return found != clock.end() && found->second >= operation.serial;
}

void report_race(const Operation& first, const Footprint::Part& first_part, Use first_use,
                 const Operation& second, const Footprint::Part& second_part, Use second_use,
                 std::uintptr_t address) {
  const std::array sides{first.describe(first_part, first_use),
                         second.describe(second_part, second_use)};
  const auto [one, other] =
      std::minmax({sides[0] + first.stack.key(), sides[1] + second.stack.key()});
  report(one + other, [&] {
    const auto allocation = find_allocation(address);
    Report made{
        "stream-race",
        fmt::format("data race between streams, or a graph's branches\n  {}\n  {}, which does not "
                    "wait for that\n  at {}",
                    sides[0], sides[1],
                    allocation ? allocation->place_of(address)
                               : fmt::format("offset {} of {} bytes", address - first_part.begin,
                                             first_part.end - first_part.begin)),
        {{"the second was submitted", second.stack}, {"the first was submitted", first.stack}}};
    if (allocation) allocation->add_history(made);
    return made;
  });
}

void compare(const Operation& first, const Operation& second) {
  if (first.seen_at < second.serial || covers(second.clock, first) || first.footprint->signals ||
      second.footprint->signals)
    return;
  for (const Footprint::Part& ours : first.footprint->parts) {
    for (const Footprint::Part& theirs : second.footprint->parts) {
      if (ours.end <= theirs.begin || theirs.end <= ours.begin) continue;
      for (const Use our_use : uses) {
        for (const Use their_use : uses) {
          if (!may_race(our_use, their_use)) continue;
          if (const auto address = ours.bytes[our_use].first_common(theirs.bytes[their_use]))
            return report_race(first, ours, our_use, second, theirs, their_use, *address);
        }
      }
    }
  }
}

// What the host saw before every running operation began can race with nothing more.
void forget_the_past() {
  const Serial oldest = history().running.empty() ? UINT64_MAX : history().running.begin()->first;
  for (auto& [timeline, operations] : history().ended) {
    while (!operations.empty() && operations.front()->seen_at < oldest) operations.pop_front();
  }
  std::erase_if(history().ended, [](const auto& entry) { return entry.second.empty(); });
}

bool is_known(std::uint64_t timeline) {
  return history().ended.contains(timeline) ||
         std::ranges::any_of(history().running | std::views::values,
                             [&](const auto& each) { return each->timeline == timeline; });
}

bool may_signal_host(const Footprint& footprint) {
  return footprint.signals && std::ranges::any_of(footprint.parts, [](const Footprint::Part& part) {
           const auto allocation = find_allocation(part.begin);
           return !allocation || allocation->memory != Memory::device;
         });
}

}  // namespace

Timeline::Timeline() {
  const std::scoped_lock lock(history().mutex);
  number_ = ++history().now;
}

void Timeline::follow(const Clock& other) {
  for (const auto& [timeline, serial] : other)
    clock_[timeline] = std::max(clock_[timeline], serial);
}

std::shared_ptr<Operation> Timeline::add(std::string name, const HostStack& stack) {
  note_device_busy();
  const std::scoped_lock lock(history().mutex);
  std::erase_if(clock_, [](const auto& entry) { return !is_known(entry.first); });
  const Serial serial = clock_[number_] = ++history().now;
  return history().running[serial] = std::make_shared<Operation>(
             Operation{std::move(name), stack, number_, serial, clock_});
}

void finish(const std::shared_ptr<Operation>& operation) {
  if (!operation->footprint) operation->footprint = std::make_shared<Footprint>();
  std::unique_lock lock(history().mutex);
  history().running.erase(operation->serial);
  for (const auto& [timeline, others] : history().ended) {
    for (const auto& other : others | std::views::reverse) {
      if (covers(operation->clock, *other)) break;
      other->serial < operation->serial ? compare(*other, *operation) : compare(*operation, *other);
    }
  }
  auto& own = history().ended[operation->timeline];
  std::erase_if(own,
                [&](const auto& earlier) { return earlier->footprint == operation->footprint; });
  own.push_back(operation);
  if (own.size() > most_remembered) own.pop_front();
  lock.unlock();
  if (may_signal_host(*operation->footprint)) note_seen(operation->clock);
  note_device_idle();
}

void note_seen(const Clock& clock) {
  std::unique_lock lock(history().mutex);
  const Serial now = ++history().now;
  for (const auto& [timeline, operations] : history().ended) {
    for (const auto& operation : operations) {
      if (covers(clock, *operation)) operation->seen_at = std::min(operation->seen_at, now);
    }
  }
  forget_the_past();
  lock.unlock();
  open_host_pages();
}

void guard_host(const HostStack& where) {
  close_pages(where, [] {
    const std::scoped_lock lock(history().mutex);
    Operations unseen;
    for (const auto& [timeline, operations] : history().ended) {
      std::ranges::copy_if(operations, std::back_inserter(unseen),
                           [](const auto& each) { return each->seen_at == UINT64_MAX; });
    }
    return unseen;
  });
}

}  // namespace lanewise::cpu::audit
