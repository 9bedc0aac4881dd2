#include "fusion/plan/timeline.h"

#include <llvm/ADT/AddressRanges.h>

namespace lanewise::fusion {
namespace {

using namespace llvm;

// A search gives up after this many events, which keeps all searches together linear.
constexpr std::size_t max_events = 512;

bool has_between(const std::vector<std::uint32_t>& sorted, std::uint32_t after,
                 std::uint32_t through) {
  const auto next = std::ranges::upper_bound(sorted, after);
  return next != sorted.end() && *next <= through;
}

// Takes bytes off either end of a range. A hole in the middle is not worth remembering.
void subtract(ByteRange& range, const ByteRange& gone) {
  if (gone.begin <= range.begin) {
    range.begin = std::min(gone.end, range.end);
  } else if (gone.end >= range.end) {
    range.end = gone.begin;
  }
}

}  // namespace

Timeline::Timeline(ArrayRef<Group> groups, ArrayRef<protocol::Allocation> allocations)
    : allocations_(allocations), is_forgotten_(groups.size()) {
  std::vector<Event> events;
  for (const auto [position, group] : enumerate(groups)) {
    const auto add = [&](Kind kind, ArrayRef<ByteRange> ranges) {
      for (const ByteRange& range : ranges)
        events.push_back({std::uint32_t(position), kind, range});
    };
    add(Kind::read, group.inputs);
    add(Kind::write, group.footprint.writes);
    add(Kind::overwrite, group.overwritten);
    for (const Patch& patch : group.patched) add(Kind::patch, patch.range);
    stored_.push_back(group.stored);
    patched_.push_back(group.patched);
    if (group.footprint.reads_anywhere) read_anywhere_.push_back(position);
    if (group.footprint.writes_anywhere) write_anywhere_.push_back(position);
  }
  clusters_ = find_clusters(events, [](const Event& event) { return event.range; });
  std::ranges::sort(clusters_, starts_before, &Cluster<Event>::range);
}

ArrayRef<Cluster<Timeline::Event>> Timeline::clusters_in(const ByteRange& range) const {
  const auto first = std::ranges::partition_point(clusters_, [&](const Cluster<Event>& cluster) {
    return starts_before(cluster.range, range) && !cluster.range.overlaps(range);
  });
  return ArrayRef(clusters_).drop_front(first - clusters_.begin()).take_while([&](auto& cluster) {
    return cluster.range.overlaps(range);
  });
}

std::optional<std::vector<std::uint32_t>> Timeline::readers(std::uint32_t writer, ByteRange range,
                                                            std::size_t most) const {
  const auto clusters = clusters_in(range);
  if (clusters.size() != 1) return std::nullopt;
  const auto& events = clusters.front().items;
  const std::size_t start =
      std::ranges::upper_bound(events, writer, {}, &Event::group) - events.begin();
  const bool outlives_run = !allocations_[range.allocation].is_scratch || !read_anywhere_.empty();
  std::vector<std::uint32_t> found;
  // Past the last event, the search goes on into the next run.
  for (std::size_t i = start; i < start + events.size(); ++i) {
    const bool is_next_run = i >= events.size();
    if ((is_next_run && outlives_run) || i - start > max_events) return std::nullopt;
    const Event& event = events[i % events.size()];
    if (!event.range.overlaps(range)) continue;
    if (event.kind == Kind::read && !is_forgotten_[event.group]) {
      if (found.empty() || found.back() != event.group) found.push_back(event.group);
      if (is_next_run || found.size() > most) return std::nullopt;
    } else if (event.kind == Kind::overwrite || event.kind == Kind::patch) {
      if (event.kind == Kind::overwrite) subtract(range, event.range);
      if (range.size() > 0 &&
          !(event.kind == Kind::patch && is_patched_over(writer, event.group, range)))
        continue;
      return has_between(read_anywhere_, writer, event.group) ? std::nullopt : std::optional(found);
    }
  }
  return found;
}

bool Timeline::is_patched_over(std::uint32_t writer, std::uint32_t later,
                               const ByteRange& range) const {
  return all_of(stored_[writer], [&](const Patch& own) {
    return !own.range.overlaps(range) ||
           any_of(patched_[later], [&](const Patch& patch) { return patch.contains(own); });
  });
}

bool Timeline::is_written(const ByteRange& range, std::uint32_t after,
                          std::uint32_t through) const {
  for (const Cluster<Event>& cluster : clusters_in(range)) {
    const auto* first = std::ranges::upper_bound(cluster.items, after, {}, &Event::group);
    const auto* last = std::ranges::upper_bound(cluster.items, through, {}, &Event::group);
    if (std::size_t(last - first) > max_events || std::any_of(first, last, [&](const Event& event) {
          return event.kind == Kind::write && event.range.overlaps(range);
        })) {
      return true;
    }
  }
  return has_between(write_anywhere_, after, through);
}

std::vector<bool> Timeline::find_carried_allocations() const {
  std::vector<bool> is_carried(allocations_.size(),
                               !read_anywhere_.empty() || !write_anywhere_.empty());
  for (const Cluster<Event>& cluster : clusters_) {
    AddressRanges written;
    for (const auto& [group, kind, range] : cluster.items) {
      const AddressRange bytes(std::max<std::int64_t>(range.begin, 0),
                               std::max<std::int64_t>(range.end, 0));
      if (kind == Kind::overwrite) written.insert(bytes);
      if (kind == Kind::read && !written.contains(bytes)) is_carried[range.allocation] = true;
    }
  }
  return is_carried;
}

}  // namespace lanewise::fusion
