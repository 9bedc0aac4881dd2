#include "analysis/element_sites.h"

namespace lanewise::analysis {
namespace {

using namespace llvm;

std::optional<Stripe> find_stripe(const Atoms& atoms, const ElementSpace& space, const Site& site) {
  if (!site.extent) return std::nullopt;
  const Facts facts = space.facts + site.reach.facts;
  const Affine unclamped = atoms.unclamped(*site.offset).form;
  std::optional<Stripe> best;
  const auto consider = [&](Wide stride, const Affine& unit, Wide divisor) {
    const auto stripe = Stripe::of(stride, atoms.error(*site.offset, unit * stride, facts),
                                   site.access->size, divisor);
    if (stripe && (!best || stripe->width() < best->width())) best = stripe;
  };
  for (const auto [index, axis] : enumerate(space.axes)) {
    consider(axis.coordinate.slope(unclamped), space.number(index), axis.pitch);
  }
  for (const auto& [atom, coefficient] : site.offset->terms) {
    if (atoms[atom].divisor != 0 && atoms[atom].dividend == space.number()) {
      consider(coefficient, Affine::of(atom), atoms[atom].divisor);
    }
  }
  consider(0, {}, 1);
  return best;
}

// Applies a fact that bounds the element's number by a constant.
bool narrow(const Atoms& atoms, const ElementSpace& space, const Affine& fact, Elements& elements) {
  const Wide slope = space.axes.empty() ? 0 : space.axes.front().coordinate.slope(fact);
  const Interval rest = atoms.range(fact - space.number() * slope, space.facts);
  if (!space.is_dense || slope == 0 || !rest.is_point()) return false;
  const Wide bound = floor_div(-rest.low, magnitude(slope));
  if (slope > 0) elements.end = std::clamp<Wide>(bound + 1, elements.begin, elements.end);
  if (slope < 0) elements.begin = std::clamp<Wide>(-bound, elements.begin, elements.end);
  return true;
}

std::optional<Limit> as_limit(const Atoms& atoms, const ElementSpace& space, const Affine& fact) {
  const Affine rest = fact - space.number();
  if (rest.terms.size() != 1 || rest.terms.front().coefficient != -1 ||
      magnitude(rest.constant) >= INT32_MAX) {
    return std::nullopt;
  }
  const AtomInfo& bound = atoms[rest.terms.front().atom];
  if (!bound.input) return std::nullopt;
  return Limit{*bound.input, static_cast<std::int64_t>(rest.constant - 1), bound.range.low < 0};
}

// For an access that is made whenever the block runs.
ElementSite describe_block(const LaunchForms& launch, const ElementSpace& space,
                           const BasicBlock* block) {
  const Atoms& atoms = launch.atoms();
  const Condition reach = launch.reach(block);
  ElementSite site{
      .elements = static_cast<const Elements&>(space),
      .is_certain = reach.is_exact && loops_around(launch.kernel(), block) == space.loops};
  for (const Affine& fact : reach.facts) {
    if (atoms.implies(space.facts, fact) || narrow(atoms, space, fact, site.elements)) continue;
    const std::optional<Limit> limit = as_limit(atoms, space, fact);
    site.is_certain &= limit && !site.limit;
    if (limit) site.limit = limit;
  }
  return site;
}

// The block from which each way to the end of an element's work goes through one of these.
const BasicBlock* block_before_one_of(const LaunchForms& launch, const ElementSpace& space,
                                      ArrayRef<const BasicBlock*> blocks) {
  const BasicBlock* start = blocks.front();
  for (const BasicBlock* block : blocks)
    start = launch.kernel().dominators.findNearestCommonDominator(start, block);
  SmallSetVector<const BasicBlock*, 16> reached;
  reached.insert(start);
  for (std::size_t i = 0; i < reached.size(); ++i) {
    const BasicBlock* block = reached[i];
    if (is_contained(blocks, block) || !launch.reach(block).is_possible) continue;
    if (isa<ReturnInst>(block->getTerminator()) ||
        (!space.loops.empty() && block == space.loops.back()->getLoopLatch())) {
      return nullptr;
    }
    reached.insert_range(successors(block));
  }
  return start;
}

}  // namespace

std::vector<ElementSite> describe_sites(const LaunchForms& launch, const ElementSpace& space,
                                        ArrayRef<Site> sites) {
  std::vector<ElementSite> described;
  // The two sides of `if (c) out[i] = a; else out[i] = b;` are certain together.
  using Place = std::tuple<unsigned, std::int64_t, std::int64_t, std::int64_t>;
  std::map<Place, SmallVector<unsigned, 2>> alternatives;
  for (const auto [index, site] : enumerate(sites)) {
    ElementSite& own = described.emplace_back(describe_block(launch, space, site.block()));
    own.stripe = find_stripe(launch.atoms(), space, site);
    const MemoryAccess& access = *site.access;
    if (access.writes && access.is_plain && own.stripe && own.stripe->is_exactly(access.size)) {
      alternatives[{access.inputs.front(), own.stripe->stride, own.stripe->begin, access.size}]
          .push_back(index);
    }
  }
  for (const auto& stores : make_second_range(alternatives)) {
    const auto blocks = map_to_vector(
        stores, [&](unsigned index) -> const BasicBlock* { return sites[index].block(); });
    const BasicBlock* start = block_before_one_of(launch, space, blocks);
    if (!start) continue;
    ElementSite together = describe_block(launch, space, start);
    together.stripe = described[stores.front()].stripe;
    if (!together.is_certain) continue;
    for (const unsigned index : stores) described[index] = together;
  }
  return described;
}

}  // namespace lanewise::analysis
