#pragma once

// Sums of unknown integers with constant coefficients, and bounds on their values.
//
//   256 * blockIdx.x + threadIdx.x + 1      with 4 blocks of 256 threads, in [1, 1024]

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>

#include <map>
#include <optional>
#include <tuple>
#include <vector>

namespace lanewise::analysis {

// Wide enough that arithmetic on 64-bit values does not overflow.
using Wide = __int128_t;

inline Wide magnitude(Wide value) { return value < 0 ? -value : value; }
Wide floor_div(Wide dividend, Wide positive_divisor);

// Both ends are included.
struct Interval {
  Wide low = 0;
  Wide high = 0;

  static Interval of_type(unsigned bits, bool is_signed);
  bool is_point() const { return low == high; }
  Wide width() const { return high - low; }
  Interval hull(const Interval& other) const;
  bool operator==(const Interval&) const = default;
};

// Numbers an unknown in `Atoms`.
using Atom = unsigned;

struct Affine {
  struct Term {
    Atom atom;
    Wide coefficient;
    bool operator==(const Term&) const = default;
  };

  Wide constant = 0;
  llvm::SmallVector<Term, 3> terms;  // by rising atom, and none is zero

  Affine(Wide constant = 0) : constant(constant) {}
  static Affine of(Atom atom);

  bool is_constant() const { return terms.empty(); }
  Wide coefficient(Atom atom) const;
  Affine with(Atom atom, const Affine& replacement) const;
  // Whether its numbers are small enough to be multiplied by a coefficient once more.
  bool is_tame() const;
  bool operator==(const Affine&) const = default;
};

Affine operator+(const Affine& a, const Affine& b);
Affine operator*(Affine form, Wide factor);
inline Affine operator-(const Affine& a, const Affine& b) { return a + b * -1; }

// Forms that are known to be at most zero.
using Facts = llvm::SmallVector<Affine, 2>;

Facts operator+(Facts a, const Facts& b);

// A value as a form plus some number from an interval.
struct Approximation {
  Affine form;
  Interval error;
};

struct AtomInfo {
  Interval range;
  // If `divisor` is not zero, the atom is the quotient, rounded down.
  Affine dividend;
  Wide divisor = 0;
  unsigned depth = 0;                      // of quotients within quotients
  std::optional<unsigned> input;           // the kernel's input that it stands for
  std::optional<Approximation> unclamped;  // min(y + 1, last) is y + 1, or one less
  // These two serve descriptions and costs, never proofs.
  std::optional<Affine> typical;  // its value away from borders
  bool is_from_memory = false;
};

class Atoms {
 public:
  Atom add(AtomInfo info);
  Atom quotient(const Affine& dividend, Wide divisor);
  AtomInfo& operator[](Atom atom) { return infos_[atom]; }
  const AtomInfo& operator[](Atom atom) const { return infos_[atom]; }
  Atom size() const { return infos_.size(); }
  void forget_from(Atom first);

  // Holds every value that the form has where the facts are true.
  Interval range(const Affine& form, const Facts& facts = {}) const;
  bool implies(const Facts& facts, const Affine& claim) const;
  Approximation unclamped(const Affine& form) const;
  // The same as `range`, of `value - form`.
  Interval error(const Affine& value, const Affine& form, const Facts& facts) const;
  bool is_from_memory(const Affine& form) const;
  std::optional<Affine> typical(const Affine& form) const;

 private:
  // What each fact alone leaves of an atom's range.
  Interval range_under(Atom atom, const Facts& facts) const;
  Wide highest(const Affine& form, const Facts& facts) const;

  std::vector<AtomInfo> infos_;
  // By the divisor, and the dividend's constant and last atom.
  std::multimap<std::tuple<Wide, Wide, Atom>, Atom> quotients_;
};

}  // namespace lanewise::analysis
