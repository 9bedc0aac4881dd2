#include "analysis/affine.h"

#include <llvm/ADT/STLExtras.h>

namespace lanewise::analysis {
namespace {

// Bounding a quotient bounds its dividend twice, so the work doubles with each level.
constexpr unsigned max_quotient_depth = 3;
// An index has few terms. Longer sums are data, and would make the analysis quadratic.
constexpr std::size_t max_terms = 16;

// Bounds a form from above. Subtracting a positive multiple of a fact cannot lower a form, but may
// cancel its unknowns and so lower its bound.
class BoundSearch {
 public:
  explicit BoundSearch(llvm::function_ref<Interval(Atom)> range_of) : range_of_(range_of) {}

  Wide run(const Affine& form, llvm::ArrayRef<Affine> facts) {
    const Wide plain = plain_bound(form);
    Wide best = plain;
    for (; !facts.empty() && steps_left_ > 0; facts = facts.drop_front()) {
      Wide tried = 0;
      for (const auto& [atom, coefficient] : facts.front().terms) {
        const Wide multiple = form.coefficient(atom) / coefficient;
        if (multiple <= 0 || multiple == std::exchange(tried, multiple)) continue;
        const Affine rest = form - facts.front() * multiple;
        if (!rest.is_tame() || plain_bound(rest) > plain) continue;
        --steps_left_;
        best = std::min(best, run(rest, facts.drop_front()));
      }
    }
    return best;
  }

 private:
  Wide plain_bound(const Affine& form) const {
    Wide bound = form.constant;
    for (const auto& [atom, coefficient] : form.terms) {
      const Interval range = range_of_(atom);
      bound += coefficient * (coefficient > 0 ? range.high : range.low);
    }
    return bound;
  }

  llvm::function_ref<Interval(Atom)> range_of_;
  int steps_left_ = 64;
};

}  // namespace

Wide floor_div(Wide dividend, Wide positive_divisor) {
  return dividend / positive_divisor - (dividend % positive_divisor < 0);
}

Interval Interval::of_type(unsigned bits, bool is_signed) {
  const Wide count = Wide{1} << bits;
  return is_signed ? Interval{-count / 2, count / 2 - 1} : Interval{0, count - 1};
}

Interval Interval::hull(const Interval& other) const {
  return {std::min(low, other.low), std::max(high, other.high)};
}

Affine Affine::of(Atom atom) {
  Affine form;
  form.terms.push_back({atom, 1});
  return form;
}

Wide Affine::coefficient(Atom atom) const {
  const auto* term = std::ranges::find(terms, atom, &Term::atom);
  return term == terms.end() ? 0 : term->coefficient;
}

Affine Affine::with(Atom atom, const Affine& replacement) const {
  return *this + (replacement - of(atom)) * coefficient(atom);
}

bool Affine::is_tame() const {
  return terms.size() <= max_terms && magnitude(constant) <= Wide{1} << 66 &&
         llvm::all_of(
             terms, [](const Term& term) { return magnitude(term.coefficient) <= Wide{1} << 48; });
}

Affine operator+(const Affine& a, const Affine& b) {
  Affine sum = a;
  sum.constant += b.constant;
  for (const Affine::Term& term : b.terms) {
    auto* place = std::ranges::lower_bound(sum.terms, term.atom, {}, &Affine::Term::atom);
    if (place == sum.terms.end() || place->atom != term.atom) {
      sum.terms.insert(place, term);
    } else if (place->coefficient += term.coefficient; place->coefficient == 0) {
      sum.terms.erase(place);
    }
  }
  return sum;
}

Affine operator*(Affine form, Wide factor) {
  if (factor == 0) return {};
  form.constant *= factor;
  for (Affine::Term& term : form.terms) term.coefficient *= factor;
  return form;
}

Facts operator+(Facts a, const Facts& b) {
  a.append(b);
  return a;
}

Atom Atoms::add(AtomInfo info) {
  infos_.push_back(std::move(info));
  return size() - 1;
}

Atom Atoms::quotient(const Affine& dividend, Wide divisor) {
  const auto [first, last] =
      quotients_.equal_range({divisor, dividend.constant, dividend.terms.back().atom});
  for (const auto& [key, atom] : llvm::make_range(first, last)) {
    if (infos_[atom].dividend == dividend) return atom;
  }
  const Interval whole = range(dividend);
  const Wide limit = Wide{1} << 64;
  AtomInfo info{.range = {std::max(floor_div(whole.low, divisor), -limit),
                          std::min(floor_div(whole.high, divisor), limit)},
                .is_from_memory = is_from_memory(dividend)};
  for (const Affine::Term& term : dividend.terms)
    info.depth = std::max(info.depth, infos_[term.atom].depth + 1);
  if (info.depth > max_quotient_depth)
    return add({.range = info.range, .is_from_memory = info.is_from_memory});
  info.dividend = dividend;
  info.divisor = divisor;
  quotients_.insert(last, {{divisor, dividend.constant, dividend.terms.back().atom}, size()});
  return add(std::move(info));
}

void Atoms::forget_from(Atom first) {
  for (; size() > first; infos_.pop_back()) {
    if (infos_.back().divisor != 0)
      std::erase_if(quotients_, [&](const auto& entry) { return entry.second >= first; });
  }
}

Interval Atoms::range_under(Atom atom, const Facts& facts) const {
  Interval own = infos_[atom].range;
  for (const Affine& fact : facts) {
    const Wide factor = fact.coefficient(atom);
    if (factor == 0) continue;
    Wide room = -fact.constant;
    for (const auto& [other, coefficient] : fact.terms) {
      const Interval range = infos_[other].range;
      if (other != atom) room -= coefficient * (coefficient > 0 ? range.low : range.high);
    }
    if (factor > 0) own.high = std::clamp(floor_div(room, factor), own.low, own.high);
    if (factor < 0) own.low = std::clamp(-floor_div(room, -factor), own.low, own.high);
  }
  return own;
}

Wide Atoms::highest(const Affine& form, const Facts& facts) const {
  if (form.is_constant()) return form.constant;
  Facts remainders;
  llvm::SmallVector<std::pair<Atom, Interval>, 4> narrowed;
  for (const auto& [atom, coefficient] : form.terms) {
    const AtomInfo& info = infos_[atom];
    Interval own = range_under(atom, facts);
    if (info.divisor != 0) {
      const Affine remainder = info.dividend - Affine::of(atom) * info.divisor;
      remainders.append({remainder * -1, remainder - (info.divisor - 1)});
      const Interval dividend = range(info.dividend, facts);
      own = {std::max(floor_div(dividend.low, info.divisor), own.low),
             std::min(floor_div(dividend.high, info.divisor), own.high)};
    }
    narrowed.emplace_back(atom, own);
  }
  const auto range_of = [&](Atom atom) {
    const auto* found = std::ranges::find(narrowed, atom, &std::pair<Atom, Interval>::first);
    return found == narrowed.end() ? infos_[atom].range : found->second;
  };
  BoundSearch search(range_of);
  return remainders.empty() ? search.run(form, facts) : search.run(form, remainders + facts);
}

Interval Atoms::range(const Affine& form, const Facts& facts) const {
  if (!form.is_tame()) return Interval::of_type(100, /*is_signed=*/true);
  return {-highest(form * -1, facts), highest(form, facts)};
}

bool Atoms::implies(const Facts& facts, const Affine& claim) const {
  return claim.is_tame() && highest(claim, facts) <= 0;
}

Approximation Atoms::unclamped(const Affine& form) const {
  Approximation sum{form};
  for (const auto& [atom, coefficient] : form.terms) {
    const std::optional<Approximation>& own = infos_[atom].unclamped;
    if (!own) continue;
    sum.form = sum.form.with(atom, own->form);
    if (!sum.form.is_tame()) return {form};
    const Wide ends[] = {own->error.low * coefficient, own->error.high * coefficient};
    sum.error.low += std::ranges::min(ends);
    sum.error.high += std::ranges::max(ends);
  }
  return sum;
}

Interval Atoms::error(const Affine& value, const Affine& form, const Facts& facts) const {
  const Interval plain = range(value - form, facts);
  const auto [near, slack] = unclamped(value);
  if (near == value) return plain;
  const Interval rest = range(near - form, facts);
  return {std::max(plain.low, rest.low + slack.low), std::min(plain.high, rest.high + slack.high)};
}

bool Atoms::is_from_memory(const Affine& form) const {
  return llvm::any_of(form.terms,
                      [&](const Affine::Term& term) { return infos_[term.atom].is_from_memory; });
}

std::optional<Affine> Atoms::typical(const Affine& form) const {
  Affine result = form.constant;
  for (const auto& [atom, coefficient] : form.terms) {
    const AtomInfo& info = infos_[atom];
    if (!info.typical && info.divisor == 0) return std::nullopt;
    result = result + info.typical.value_or(Affine::of(atom)) * coefficient;
    if (!result.is_tame()) return std::nullopt;
  }
  return result;
}

}  // namespace lanewise::analysis
