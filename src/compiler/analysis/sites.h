#pragma once

// Where each memory access of a launch goes, and how much work the launch does.
//
// Needs the launch's affine forms. A site's range holds every byte that it may touch.
//
//   y[i] = 0, for 100 threads and floats      writes bytes [0, 400) of y

#include <algorithm>
#include <cstdint>
#include <optional>
#include "analysis/affine.h"
#include "analysis/box.h"

namespace lanewise::analysis {

// What each of a row of numbered units, such as elements or blocks, may touch: unit u stays within
// [begin, end) + stride * (u / divisor).
struct Stripe {
  std::int64_t stride = 0;
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::int64_t divisor = 1;

  // For an access of `size` bytes at stride * (u / divisor) + rest. Nothing if that is unbounded.
  static std::optional<Stripe> of(Wide stride, Interval rest, std::int64_t size, Wide divisor = 1);

  std::int64_t width() const { return end - begin; }
  // Whether each unit has one place of this size.
  bool is_exactly(std::int64_t size) const { return divisor == 1 && width() == size; }
  Stripe hull(const Stripe& other) const {
    return {stride, std::min(begin, other.begin), std::max(end, other.end), divisor};
  }
  Stripe operator+(std::int64_t shift) const {
    return {stride, begin + shift, end + shift, divisor};
  }
};

// Whether anything that both stripes touch is touched by one and the same unit.
bool meet_in_one_unit(const std::optional<Stripe>& a, const std::optional<Stripe>& b);

// The bytes of each unit, given the bytes of each element and the elements of each unit.
std::optional<Stripe> compose(const std::optional<Stripe>& bytes,
                              const std::optional<Stripe>& elements);

// Proof that an access is made exactly once at origin + stride * element, for each element in
// [0, count), and nowhere else.
struct Cover {
  Affine element;
  Facts facts;  // hold for exactly the subindices that make the access
  std::int64_t origin = 0;
  std::int64_t stride = 0;
  std::int64_t count = 0;
};

// An access that the launch may make. Offsets are in bytes from its base pointer.
struct Site {
  const MemoryAccess* access = nullptr;
  Condition reach;
  std::optional<Affine> offset;
  std::optional<Stripe> extent;  // of all threads together
  std::optional<Stripe> by_block;
  std::optional<Cover> cover;
  double executions = 0;

  llvm::BasicBlock* block() const { return access->instruction->getParent(); }
};

// A loop's bound from here on is too loose to say how often the loop runs.
constexpr std::int64_t believable_trips = 1 << 24;
// Assumed of such a loop, and of one whose bound is unknown.
constexpr double usual_trips = 16;

// An estimate of how often a basic block runs, over all threads.
double count_executions(const LaunchForms& launch, const llvm::BasicBlock* block,
                        const Facts& facts = {});

std::vector<Site> find_sites(const LaunchForms& launch);

// The values that a form has for each value of `unit`, whose first term has the factor 1.
std::optional<Stripe> stripe_along(const Atoms& atoms, const Affine& unit, const Affine& form,
                                   const Facts& facts, std::int64_t size);

// The values that a form has in each block, with blocks numbered along x, then y, then z.
std::optional<Stripe> stripe_by_block(const LaunchForms& launch, const Affine& form,
                                      const Facts& facts, std::int64_t size);

// An estimate over the threads for which the facts hold, in simple instructions. Affine index
// arithmetic is free.
double count_operations(const LaunchForms& launch, const Facts& facts = {});

}  // namespace lanewise::analysis
