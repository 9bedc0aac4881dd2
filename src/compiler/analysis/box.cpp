#include "analysis/box.h"

namespace lanewise::analysis {
namespace {

using namespace llvm;
using Subindex = Coordinate::Subindex;

constexpr Wide max_capacity = Wide{1} << 48;

// The coordinate that a fact bounds, if the fact is a multiple of a number in these subindices.
std::optional<Coordinate> bounded_by(const Affine& fact, ArrayRef<Subindex> subindices) {
  if (fact.is_constant()) return std::nullopt;
  auto terms = fact.terms;
  std::ranges::sort(terms, {}, [](const auto& term) { return magnitude(term.coefficient); });
  const Wide unit = terms.front().coefficient;
  Coordinate coordinate;
  for (const auto& [atom, coefficient] : terms) {
    const Subindex* subindex = std::ranges::find(subindices, atom, &Subindex::atom);
    if (subindex == subindices.end() || coefficient != unit * coordinate.capacity())
      return std::nullopt;
    coordinate.subindices.push_back(*subindex);
    if (coordinate.capacity() > max_capacity) return std::nullopt;
  }
  const auto clamp = [&](Wide bound) { return std::clamp<Wide>(bound, 0, coordinate.capacity()); };
  const Wide bound = floor_div(-fact.constant, magnitude(unit));
  coordinate.begin = unit < 0 ? clamp(-bound) : 0;
  coordinate.end = unit > 0 ? clamp(bound + 1) : coordinate.capacity();
  return coordinate;
}

Coordinate* holder_of(Box& box, const Subindex& subindex) {
  auto* found = find_if(box.coordinates, [&](const Coordinate& other) {
    return is_contained(other.subindices, subindex);
  });
  return found == box.coordinates.end() ? nullptr : found;
}

}  // namespace

Affine Coordinate::form() const {
  Affine sum;
  for (const Subindex& subindex : reverse(subindices))
    sum = sum * subindex.extent + Affine::of(subindex.atom);
  return sum + origin;
}

Wide Coordinate::capacity() const {
  Wide product = 1;
  for (const Subindex& subindex : subindices) product *= subindex.extent;
  return product;
}

Facts Box::facts() const {
  Facts facts;
  for (const Coordinate& coordinate : coordinates) {
    facts.push_back(coordinate.form() - (coordinate.end - 1));
    // A counter's own range has one value more, for the test that ends its loop.
    for (const auto& [atom, extent] : coordinate.subindices) {
      if (atom >= subindex::end_of_indices) facts.push_back(Affine::of(atom) - (extent - 1));
    }
    if (coordinate.begin > 0) facts.push_back(Affine(coordinate.begin) - coordinate.form());
  }
  return facts;
}

double Box::volume() const {
  double product = 1;
  for (const Coordinate& coordinate : coordinates)
    product *= std::max<double>(coordinate.size(), 0);
  return product;
}

SmallVector<const Loop*, 2> loops_around(const KernelSummary& kernel, const BasicBlock* block) {
  SmallVector<const Loop*, 2> loops;
  for (const Loop* loop = kernel.loops.getLoopFor(block); loop; loop = loop->getParentLoop()) {
    loops.insert(loops.begin(), loop);
  }
  return loops;
}

Box find_box(const LaunchForms& launch, ArrayRef<const Loop*> loops, const Facts& facts) {
  SmallVector<Subindex> subindices;
  for (Atom atom = 0; atom < subindex::end_of_indices; ++atom) {
    const std::int64_t extent = launch.atoms()[atom].range.high + 1;
    if (extent > 1) subindices.push_back({atom, extent});
  }
  for (const Loop* loop : loops) {
    const Counter& counter = launch.counter(loop);
    if (counter.trips) subindices.push_back({counter.atom, *counter.trips});
  }

  // A fact about more subindices often implies one about fewer, so it has the first claim on them.
  Facts widest_first = facts;
  std::ranges::sort(widest_first, std::greater(),
                    [](const Affine& fact) { return fact.terms.size(); });
  Box box;
  for (const Affine& fact : widest_first) {
    const std::optional<Coordinate> bounded = bounded_by(fact, subindices);
    if (!bounded) continue;
    Coordinate* same = holder_of(box, bounded->subindices.front());
    if (same && same->subindices == bounded->subindices) {
      same->begin = std::max(same->begin, bounded->begin);
      same->end = std::min(same->end, bounded->end);
    } else if (none_of(bounded->subindices,
                       [&](const Subindex& subindex) { return holder_of(box, subindex); })) {
      box.coordinates.push_back(*bounded);
    }
  }
  for (const Subindex& subindex : subindices) {
    if (!holder_of(box, subindex)) box.coordinates.push_back({{subindex}, 0, subindex.extent});
  }
  return box;
}

}  // namespace lanewise::analysis
