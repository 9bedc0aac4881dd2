#include "fusion/plan/trace_values.h"

namespace lanewise::fusion {
namespace {

using namespace llvm;

constexpr std::int64_t max_cell_bytes = 256;

// An access that may become a use of a cell.
struct Candidate {
  Touch* touch;
  std::optional<Stripe> stripe;
  const analysis::ElementSite* when;
};

std::int64_t size_of(const Touch& touch) { return touch.site->access->size; }

bool has_fixed_place(const Touch& touch, const std::optional<Stripe>& stripe) {
  return touch.is_plain() && stripe && stripe->is_exactly(size_of(touch));
}

std::vector<Candidate> candidates_of(const Chain& chain) {
  std::vector<Candidate> candidates;
  for (Touch* touch : touches_of(chain.nodes)) {
    candidates.push_back({touch, touch->by_element, touch->in_map});
  }
  return candidates;
}

// The host's accesses in the anchor's basic block take part too: its loads if the chain runs before
// them, until it has stored to the same place, and otherwise its stores.
std::vector<Candidate> candidates_of(const Attachment& attachment) {
  std::vector<Candidate> own = candidates_of(attachment.chain);
  std::vector<Candidate> hosts;
  SmallVector<ByteRange> stored;
  for (Touch* touch : touches_of(attachment.host)) {
    if (!touch->site || touch->site->block() != attachment.anchor()->site->block()) continue;
    const auto overlaps = [&](const ByteRange& range) { return range.overlaps(touch->range); };
    const auto partner = find_if(own, [&](const Candidate& other) {
      return overlaps(other.touch->range) && (other.touch->writes || touch->writes);
    });
    if (touch->writes) stored.push_back(touch->range);
    const bool takes_part = attachment.is_before ? none_of(stored, overlaps) : touch->writes;
    if (!takes_part || partner == own.end()) continue;
    hosts.push_back(
        {touch, attachment.stripe_of(*touch, partner->stripe->stride), &attachment.reached});
  }
  own.insert(attachment.is_before ? own.end() : own.begin(), hosts.begin(), hosts.end());
  return own;
}

std::optional<Cell> make_cell(const Cluster<Candidate>& cluster, bool is_one_element) {
  if (none_of(cluster.items, [](auto& each) { return each.touch->writes; })) return std::nullopt;
  Cell cell{.range = cluster.range, .stripe = cluster.items.front().stripe.value_or(Stripe())};
  for (const auto& [touch, stripe, when] : cluster.items) {
    if (!has_fixed_place(*touch, stripe)) return std::nullopt;
    if (!is_one_element && !meet_in_one_unit(cell.stripe, stripe)) return std::nullopt;
    cell.stripe = cell.stripe.hull(*stripe);
    cell.uses.push_back({touch, stripe->begin, when});
  }
  return cell.stripe.width() <= max_cell_bytes ? std::optional(cell) : std::nullopt;
}

// Whether the store is made, and made first, for every element for which the load is.
bool always_precedes(const Cell::Use& store, const Cell::Use& load) {
  const Touch& write = *store.touch;
  const Touch& read = *load.touch;
  if (write.node == read.node) {
    return write.node->summary().dominators.dominates(&write.instruction(), &read.instruction());
  }
  if (!store.when->is_certain || !store.when->elements.contains(load.when->elements)) return false;
  const std::optional<analysis::Limit>& written = store.when->limit;
  const std::optional<analysis::Limit>& wanted = load.when->limit;
  return !written ||
         (wanted && wanted->is_signed == written->is_signed && wanted->slack >= written->slack &&
          read.node->argument(wanted->input) == write.node->argument(written->input));
}

void find_cells(Chain& chain, const std::vector<Candidate>& candidates, bool is_one_element) {
  chain.cells.clear();
  for (const auto& cluster :
       find_clusters(candidates, [](auto& each) { return each.touch->range; })) {
    if (auto cell = make_cell(cluster, is_one_element)) chain.cells.push_back(std::move(*cell));
  }
  for (const Cell& cell : chain.cells) {
    for (const auto [index, use] : enumerate(cell.uses)) {
      const auto precedes = [&](const Cell::Use& store) { return always_precedes(store, use); };
      use.touch->cell = &cell;
      use.touch->is_forwarded =
          use.touch->reads && are_stored(ArrayRef(cell.uses).take_front(index), use.origin,
                                         size_of(*use.touch), precedes);
    }
  }
}

// Bytes [begin, begin + size) + stride * i for every i below count.
struct Run {
  std::uint32_t allocation;
  std::int64_t stride, count, begin, size;

  auto operator<=>(const Run&) const = default;
  bool meets(const Run& later) const {
    return later.allocation == allocation && later.stride == stride && later.count == count &&
           later.begin <= begin + size;
  }
};

std::optional<Run> certain_run(const Touch& store) {
  if (!store.writes || !store.is_plain()) return std::nullopt;
  const std::uint32_t allocation = store.range.allocation;
  if (const auto& cover = store.site->cover) {
    return Run{allocation, cover->stride, cover->count,
               cover->origin + store.node->addresses[store.input]->offset, size_of(store)};
  }
  const analysis::ElementSite* when = store.in_map;
  if (!when || !when->is_certain || when->limit || !when->elements.is_dense ||
      when->elements.begin == when->elements.end || !has_fixed_place(store, store.by_element)) {
    return std::nullopt;
  }
  const analysis::Elements& space = when->elements;
  const std::int64_t stride = store.by_element->stride;
  return Run{allocation, std::abs(stride), space.end - space.begin,
             store.by_element->begin + stride * (stride < 0 ? space.end - 1 : space.begin),
             size_of(store)};
}

// Stores to the fields of a struct overwrite an array together.
void add_overwritten(Node& node, std::vector<ByteRange>& overwritten) {
  SmallVector<Run> runs;
  for (const Touch& touch : node.touches) {
    if (const auto run = certain_run(touch)) runs.push_back(*run);
  }
  sort(runs);
  for (std::size_t i = 0; i < runs.size();) {
    Run run = runs[i];
    for (++i; i < runs.size() && run.meets(runs[i]); ++i) {
      run.size = std::max(run.size, runs[i].begin + runs[i].size - run.begin);
    }
    if (run.count > 1 && run.size < run.stride) continue;
    overwritten.push_back(
        {run.allocation, run.begin, run.begin + run.stride * (run.count - 1) + run.size});
  }
}

void add_patch(const Touch& store, Group& group) {
  const analysis::ElementSite* when = store.in_map;
  if (!when || !has_fixed_place(store, store.by_element))
    return group.stored.push_back({store.range});
  group.stored.push_back({store.range, store.by_element, &when->elements});
  if (when->is_certain && !when->limit && !when->elements.is_dense)
    group.patched.push_back(group.stored.back());
}

void sum_up(Group& group) {
  group.stored.clear();
  group.patched.clear();
  protocol::Footprint footprint;
  std::vector<ByteRange> inputs;
  std::vector<ByteRange> overwritten;
  for (Node* node : nodes_of(group)) {
    footprint.reads_anywhere |= node->reads_anywhere;
    footprint.writes_anywhere |= node->writes_anywhere;
    for (const Touch& touch : node->touches) {
      if (touch.writes) add_patch(touch, group);
      if (touch.writes_memory()) footprint.writes.push_back(touch.range);
      if (!touch.reads_memory()) continue;
      footprint.reads.push_back(touch.range);
      if (none_of(overwritten, [&](const ByteRange& own) { return contains(own, touch.range); })) {
        inputs.push_back(touch.range);
      }
    }
    add_overwritten(*node, overwritten);
  }
  footprint.reads = merged(footprint.reads);
  footprint.writes = merged(footprint.writes);
  group.footprint = std::move(footprint);
  group.inputs = merged(inputs);
  group.overwritten = merged(overwritten);
}

}  // namespace

bool are_stored(ArrayRef<Cell::Use> uses, std::int64_t origin, std::int64_t size,
                function_ref<bool(const Cell::Use&)> accepts) {
  for (std::int64_t at = origin; at < origin + size;) {
    const auto* store = find_if(uses, [&](const Cell::Use& use) {
      return use.touch->writes && use.origin <= at && at < use.origin + size_of(*use.touch) &&
             accepts(use);
    });
    if (store == uses.end()) return false;
    at = store->origin + size_of(*store->touch);
  }
  return true;
}

void trace_values(Group& group) {
  for (Touch* touch : touches_of(nodes_of(group))) {
    touch->cell = nullptr;
    touch->is_forwarded = false;
  }
  for (Stage& stage : group.stages) {
    if (!stage.host)
      find_cells(stage.chain, candidates_of(stage.chain), stage.chain.elements() == 1);
    for (Attachment& attachment : stage.attachments) {
      find_cells(attachment.chain, candidates_of(attachment), /*is_one_element=*/false);
    }
  }
  sum_up(group);
}

}  // namespace lanewise::fusion
