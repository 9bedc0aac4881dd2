#pragma once

// A launch whose threads do not cooperate, seen as a map over numbered elements. Block sizes, grid
// shapes and grid-stride loops all drop out, so that any thread can do the work of any element.
//
//   for (i = thread; i < n; i += threads) y[i] = f(x[i]);      a map over elements 0 to n - 1
//
// Needs the launch's affine forms. Gives up unless each element is proved to run exactly once.

#include "analysis/sites.h"

namespace lanewise::analysis {

struct Axis {
  Coordinate coordinate;
  std::int64_t pitch = 0;  // how much it adds to the element's number
};

// Numbered elements. Some between `begin` and `end` are missing, unless the set is dense.
struct Elements {
  llvm::SmallVector<Axis, 2> axes;  // by rising pitch
  std::int64_t begin = 0;
  std::int64_t end = 1;
  bool is_dense = true;

  bool contains(const Elements& other) const;
  // Whether a set that is not dense is proved to have the element, wherever the facts hold.
  bool contains(const Atoms& atoms, Affine number, const Facts& facts) const;
  // The element's number. Without the first axes, the number of its row or plane.
  Affine number(unsigned without = 0) const;
};

// The test `element + slack < input`, on an input that changes between runs.
struct Limit {
  unsigned input = 0;
  std::int64_t slack = 0;
  bool is_signed = true;
};

// What a `Site` does for each element.
struct ElementSite {
  std::optional<Stripe> stripe;
  // It is made only for these elements, and only where the limit holds.
  Elements elements;
  std::optional<Limit> limit;
  // It is made for every such element, or else another store of the kernel goes to the same place.
  bool is_certain = false;
};

// An instruction that equals the element's number, or one of its coordinates, plus a constant.
struct IndexValue {
  std::optional<unsigned> axis;
  std::int64_t offset = 0;
};

struct ElementSpace : Elements {
  llvm::SmallVector<const llvm::Loop*, 2> loops;  // each of their iterations is an element
  llvm::SmallVector<Coordinate, 1> fixed;         // those that have one value
  Facts facts;                                    // true of every element

  std::vector<ElementSite> sites;
  llvm::MapVector<const llvm::Instruction*, IndexValue> indices;
  double operations = 0;          // without those of the launch's idle threads
  bool uses_coordinates = false;  // its code needs more than the element's number

  bool needs_coordinates() const { return uses_coordinates || !is_dense; }
};

// With `open_loops`, the iterations of the loops that hold all of the kernel's effects become
// elements too, and there must be such loops. The caller must then show, from the stripes, that no
// iteration touches what another writes.
std::optional<ElementSpace> find_element_space(const LaunchForms& launch,
                                               llvm::ArrayRef<Site> sites, bool open_loops);

// The outcome of a test, if it is the same wherever these facts hold.
std::optional<bool> known_outcome(const LaunchForms& launch, const llvm::Instruction& test,
                                  const Facts& facts);

}  // namespace lanewise::analysis
