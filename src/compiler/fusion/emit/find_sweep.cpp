#include "fusion/emit/find_sweep.h"

namespace lanewise::fusion {
namespace {

using namespace llvm;
using protocol::Sweep;

// Beyond this, arithmetic hides the time that memory takes.
constexpr double most_arithmetic_per_traffic = 4;
constexpr std::int64_t most_slabs = 1 << 22;

// `stripe` is by item, and a slab has that many items.
Sweep::Track track_of(const Touch& touch, const std::optional<Stripe>& stripe, std::int64_t items) {
  const Stripe known =
      stripe && stripe->stride > 0 ? *stripe : Stripe{0, touch.range.begin, touch.range.end};
  return {touch.range,   touch.writes_memory(), known.stride, items,
          known.divisor, known.begin,           known.end};
}

double bytes_per_slab(const Sweep::Track& track) {
  const double rows = ceil_div(track.items, track.items_per_row);
  return std::min<double>(track.end - track.begin + track.stride * (rows - 1), track.range.size());
}

// The points of a stencil become one track.
void add_track(Sweep& sweep, const Sweep::Track& track) {
  const auto pace = [](const Sweep::Track& each) {
    return std::tuple(each.writes, each.stride, each.items, each.items_per_row);
  };
  const auto same = find_if(sweep.tracks, [&](const Sweep::Track& other) {
    return other.range.overlaps(track.range) && pace(other) == pace(track) &&
           std::abs(other.begin - track.begin) + std::abs(other.end - track.end) <=
               track.range.size() / 16;
  });
  if (same == sweep.tracks.end()) return sweep.tracks.push_back(track);
  same->range = hull(same->range, track.range);
  same->begin = std::min(same->begin, track.begin);
  same->end = std::max(same->end, track.end);
}

void add_touches(Sweep& sweep, ArrayRef<Node*> nodes,
                 function_ref<Sweep::Track(const Touch&)> track) {
  sweep.bytes += traffic(touches_of(nodes));
  for (const Touch* touch : touches_of(nodes)) {
    if (!touch->reads_memory() && !touch->writes_memory()) continue;
    add_track(sweep, track(*touch));
    sweep.has_atomics |= touch->writes && touch->site && !touch->site->access->is_plain;
  }
}

Sweep sweep_map(const Group& group, const Body& body) {
  const bool has_rows = body.pitch > 0;
  Sweep sweep{has_rows, has_rows ? body.grid.y : body.grid.x};
  const std::int64_t elements = has_rows ? body.pitch * body.block.y : body.block.x;
  add_touches(sweep, nodes_of(group),
              [&](const Touch& touch) { return track_of(touch, touch.by_element, elements); });
  return sweep;
}

Sweep sweep_blocks(const Group& group, unsigned axis) {
  const std::array grid = to_array(group.grid);
  Sweep sweep{axis, grid[axis]};
  const bool is_outermost =
      all_of(drop_begin(grid, axis + 1), [](std::int64_t extent) { return extent == 1; });
  for (const Stage& stage : group.stages) {
    add_touches(sweep, nodes_of(stage), [&](const Touch& touch) {
      if (touch.node != stage.host || !touch.site || !touch.site->extent) {
        return track_of(touch, is_outermost ? by_block(stage, touch) : std::nullopt,
                        group.grid.volume() / sweep.slabs);
      }
      const auto stripe =
          stripe_along(stage.host->analysis->forms.atoms(),
                       analysis::Affine::of(analysis::subindex::block_x + axis),
                       *touch.site->offset, touch.site->reach.facts, touch.site->access->size);
      return track_of(
          touch,
          stripe ? std::optional(*stripe + stage.host->addresses[touch.input]->offset) : stripe, 1);
    });
  }
  return sweep;
}

// Along the axis on which a slab touches least.
Sweep sweep_blocks(const Group& group) {
  std::vector<Sweep> sweeps;
  for (const unsigned axis : {2, 1, 0}) {
    if (to_array(group.grid)[axis] > 1 || (axis == 0 && sweeps.empty()))
      sweeps.push_back(sweep_blocks(group, axis));
  }
  return std::ranges::min(sweeps, {}, [](const Sweep& sweep) {
    return sum_of(map_range(sweep.tracks, bytes_per_slab), 0.0);
  });
}

}  // namespace

std::optional<Sweep> find_sweep(const Launch& launch, ArrayRef<Group> groups,
                                const Machine& machine) {
  const Group& group = groups[launch.groups.front()];
  Node& first = *nodes_of(group).front();
  const Work work = machine.work(group);
  if (!machine.is_cpu || first.obstacle || (first.is_transfer && launch.bodies.empty()) ||
      work.operations * machine.operation_cost >
          most_arithmetic_per_traffic * work.bytes + machine.long_time / 4) {
    return std::nullopt;
  }
  if (launch.groups.size() == 1) {
    const Sweep sweep = launch.bodies.empty() ? sweep_blocks(Group::as_launched(first))
                        : group.is_map()      ? sweep_map(group, launch.bodies.front())
                                              : sweep_blocks(group);
    return sweep.slabs <= most_slabs ? std::optional(sweep) : std::nullopt;
  }
  Sweep whole{.axis = 2, .slabs = std::ssize(launch.groups)};
  for (const std::uint32_t member : launch.groups)
    add_touches(whole, nodes_of(groups[member]),
                [](const Touch& touch) { return track_of(touch, {}, 1); });
  return whole;
}

}  // namespace lanewise::fusion
