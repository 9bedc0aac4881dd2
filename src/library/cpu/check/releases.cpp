#include "cpu/check/releases.h"

#include <algorithm>
#include <utility>

namespace lanewise::cpu::check {
namespace {

using Group = Releases::Group;

std::uint64_t key_of(ThreadId thread, Group group) {
  const std::array numbers{thread, warp_of(thread), block_of(thread)};
  const auto level = static_cast<std::size_t>(group);
  return numbers[level] * numbers.size() + level;
}

}  // namespace

Releases::Knowledge Releases::add(Knowledge earlier, const Fact& fact, Tick now) {
  return append({fact, now, {earlier, 0}});
}

Releases::Knowledge Releases::join(Knowledge a, Knowledge b, Tick now) {
  const auto [older, newer] = std::minmax(a, b);
  if (older == 0 || older == newer || std::ranges::count(nodes_[newer].parents, older) > 0) {
    return newer;
  }
  return append({{}, now, {a, b}});
}

Releases::Knowledge Releases::append(const Node& node) {
  nodes_.push_back(node);
  return nodes_.size() - 1;
}

bool Releases::cover(const Sources& sources, std::uint64_t block, const Access& access) {
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (sources[i] == 0) continue;
    Search& search = searches_[i];
    if (search.source != sources[i] || search.block != block) {
      search = {sources[i], block};
      search.frontier.push(sources[i]);
    }
    if (cover(search, access)) return true;
  }
  return false;
}

bool Releases::cover(Search& search, const Access& access) const {
  const auto is_covered_as = [&](Group group) {
    const auto found = search.done_before.find(key_of(access.actor.thread, group));
    return found != search.done_before.end() && access.tick < found->second;
  };
  while (
      !std::ranges::any_of(std::array{Group::thread, Group::warp, Group::block}, is_covered_as)) {
    if (search.frontier.empty() || nodes_[search.frontier.top()].created <= access.tick) {
      return false;
    }
    visit_next(search);
  }
  return true;
}

void Releases::visit_next(Search& search) const {
  const Knowledge next = search.frontier.top();
  search.frontier.pop();
  if (std::exchange(search.last_visited, next) == next) return;
  const auto& [fact, created, parents] = nodes_[next];
  for (const Knowledge parent : parents) {
    if (parent != 0) search.frontier.push(parent);
  }
  if (fact.within_block == 0) return;
  // A later fence for the whole device passes on what its thread had learnt within the block.
  const std::uint64_t block = block_of(fact.thread);
  Tick& published = search.published[block];
  const bool is_within = block == search.block || created <= published;
  if (fact.group == Group::thread) published = std::max(published, fact.everywhere);
  Tick& done = search.done_before[key_of(fact.thread, fact.group)];
  done = std::max(done, is_within ? fact.within_block : fact.everywhere);
}

}  // namespace lanewise::cpu::check
