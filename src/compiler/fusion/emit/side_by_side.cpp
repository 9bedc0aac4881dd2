#include "fusion/emit/side_by_side.h"

#include <queue>

#include "protocol/cuda.h"

namespace lanewise::fusion {
namespace {

using namespace llvm;
using Ids = std::vector<std::uint32_t>;

// Keeps a shared kernel quick to compile.
constexpr std::size_t max_kinds = 8;
// Room for padding, and for what a back end adds to the arguments.
constexpr std::uint64_t spare_argument_bytes = 16;

struct Member {
  std::uint32_t group;
  Body body;
};

// A launch that is being filled.
class Pack {
 public:
  explicit Pack(const Machine& machine) : machine_(&machine) {}

  bool try_add(Member& member) {
    const Body& body = member.body;
    Totals totals = totals_;
    const bool is_new_kind = !kinds_.contains(body.code);
    if (is_new_kind) {
      totals.instructions += body.code->getInstructionCount();
      totals.static_shared_bytes += body.static_shared_bytes;
    }
    totals.dynamic_shared_bytes = std::max(totals.dynamic_shared_bytes, body.dynamic_shared_bytes);
    totals.argument_bytes += argument_bytes(body);
    totals.grid = {std::max(totals.grid.x, body.grid.x), std::max(totals.grid.y, body.grid.y),
                   size() + 1};
    totals.busy_blocks += body.grid.volume();
    if (size() > 0 && (kinds_.size() + is_new_kind > max_kinds || !fits(totals))) return false;
    totals_ = totals;
    kinds_[body.code].push_back(std::move(member));
    return true;
  }

  Launch take() {
    Launch launch;
    for (std::vector<Member>& members : make_second_range(kinds_)) {
      for (auto& [group, body] : members) {
        launch.groups.push_back(group);
        launch.bodies.push_back(std::move(body));
      }
    }
    *this = Pack(*machine_);
    return launch;
  }

 private:
  struct Totals {
    Dim3 grid{0, 0, 0};
    std::int64_t busy_blocks = 0;
    unsigned instructions = 0;
    std::uint64_t static_shared_bytes = 0;
    std::uint64_t dynamic_shared_bytes = 0;
    std::uint64_t argument_bytes = spare_argument_bytes * max_kinds;
  };

  std::int64_t size() const { return totals_.grid.z; }

  static std::uint64_t argument_bytes(const Body& body) {
    std::uint64_t bytes = spare_argument_bytes;
    for (const Operand& operand : body.operands) {
      bytes += operand.value.bytes.size() + (operand.by_value ? 2 * operand.by_value->value() : 0);
    }
    return bytes;
  }

  bool fits(const Totals& totals) const {
    const std::int64_t idle_blocks = totals.grid.volume() - totals.busy_blocks;
    return totals.instructions <= max_instructions &&
           totals.argument_bytes <= machine_->max_argument_bytes &&
           totals.static_shared_bytes + totals.dynamic_shared_bytes <=
               protocol::gpu_default_shared_bytes &&
           (idle_blocks - totals.busy_blocks) * machine_->idle_block_cost <= machine_->launch_cost;
  }

  const Machine* machine_;
  MapVector<const Function*, std::vector<Member>> kinds_;
  Totals totals_;
};

// Groups at one depth cannot depend on each other, and merging them cannot make a cycle.
std::vector<Ids> by_depth(const std::vector<Ids>& dependencies) {
  Ids depths(dependencies.size());
  std::vector<Ids> levels;
  for (const auto [id, depth, waits] : enumerate(depths, dependencies)) {
    for (const std::uint32_t earlier : waits) depth = std::max(depth, depths[earlier] + 1);
    if (depth == levels.size()) levels.emplace_back();
    levels[depth].push_back(id);
  }
  return levels;
}

// Each launch as early as its first group was, unless it must wait. That keeps producers near their
// consumers, and the lives of scratch buffers short.
std::vector<Launch> in_order(std::vector<Launch> launches, const std::vector<Ids>& dependencies) {
  std::ranges::sort(launches, {},
                    [](const Launch& launch) { return std::ranges::min(launch.groups); });
  Ids launch_of(dependencies.size());
  for (const auto [index, launch] : enumerate(launches)) {
    for (const std::uint32_t group : launch.groups) launch_of[group] = index;
  }
  Ids waits(launches.size());
  std::vector<Ids> followers(launches.size());
  for (const auto [own, earlier] : zip(launch_of, dependencies)) {
    waits[own] += earlier.size();
    for (const std::uint32_t group : earlier) followers[launch_of[group]].push_back(own);
  }
  std::priority_queue<std::uint32_t, Ids, std::greater<>> ready;
  for (const auto [index, count] : enumerate(waits)) {
    if (count == 0) ready.push(index);
  }
  std::vector<Launch> ordered;
  while (!ready.empty()) {
    const std::uint32_t next = ready.top();
    ready.pop();
    ordered.push_back(std::move(launches[next]));
    for (const std::uint32_t follower : followers[next]) {
      if (--waits[follower] == 0) ready.push(follower);
    }
  }
  return ordered;
}

void pack(std::vector<Member>& members, const Machine& machine, std::vector<Launch>& launches) {
  const auto needs = [](const Body& body) {
    return std::pair(to_array(body.block),
                     body.code->getDenormalMode(APFloat::IEEEsingle()).Output);
  };
  std::ranges::sort(members, {}, [&](const Member& member) {
    return std::tuple(needs(member.body), -member.body.grid.volume(), member.group);
  });
  Pack pack(machine);
  auto shared_needs = needs(members.front().body);
  for (Member& member : members) {
    const auto own_needs = needs(member.body);
    if (std::exchange(shared_needs, own_needs) == own_needs && pack.try_add(member)) continue;
    launches.push_back(pack.take());
    pack.try_add(member);
  }
  launches.push_back(pack.take());
}

}  // namespace

std::vector<Launch> form_launches(ArrayRef<Group> groups, GroupEmitter& emitter,
                                  const Machine& machine) {
  const std::vector<Ids> dependencies = find_dependencies(groups);
  std::vector<Launch> launches;
  for (const Ids& level : by_depth(dependencies)) {
    Ids short_ones;
    for (const std::uint32_t id : level) {
      const Group& group = groups[id];
      if (!nodes_of(group).front()->obstacle && group.grid.z == 1 && !machine.is_long(group)) {
        short_ones.push_back(id);
      } else {
        launches.push_back({{id}});
      }
    }
    if (short_ones.size() == 1) launches.push_back({short_ones});
    if (short_ones.size() <= 1) continue;
    std::vector<Member> members;
    for (const std::uint32_t id : short_ones) members.push_back({id, emitter.emit(groups[id])});
    pack(members, machine, launches);
  }
  for (Launch& launch : launches) {
    if (launch.groups.size() > 1) continue;
    const Group& group = groups[launch.groups.front()];
    if (!machine.gets_own_code(group)) {
      launch.bodies.clear();
    } else if (launch.bodies.empty()) {
      launch.bodies.push_back(emitter.emit(group));
    }
  }
  return in_order(std::move(launches), dependencies);
}

}  // namespace lanewise::fusion
