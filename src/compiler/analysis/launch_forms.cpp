#include "analysis/launch_forms.h"

#include <numeric>

#include "analysis/form_builder.h"

namespace lanewise::analysis {
namespace {

using namespace llvm;

// More iterations than any loop could finish.
constexpr Wide endless = Wide{1} << 62;

constexpr unsigned max_condition_depth = 6;

Condition never() { return {.is_possible = false}; }
Condition unknown() { return {.is_exact = false}; }

Condition both(Condition a, const Condition& b) {
  return {std::move(a.facts) + b.facts, a.is_exact && b.is_exact, a.is_possible && b.is_possible};
}

Condition either(const Condition& a, const Condition& b) {
  if (!a.is_possible || b.is_certain()) return b;
  return !b.is_possible || a.is_certain() ? a : unknown();
}

// 4 * i <= 7 means 4 * i <= 4.
Affine tightened(Affine fact) {
  std::int64_t unit = 0;
  for (const Affine::Term& term : fact.terms)
    unit = std::gcd<std::int64_t, std::int64_t>(unit, term.coefficient);
  if (unit > 1) fact.constant = -floor_div(-fact.constant, unit) * unit;
  return fact;
}

const Value* sole_base(const Value* pointer) {
  SmallVector<const Value*> objects;
  getUnderlyingObjects(pointer, objects, nullptr, /*MaxLookup=*/0);
  return objects.size() == 1 && isa<Argument>(objects.front()) ? objects.front() : nullptr;
}

// Either answer is correct, since forms are equal only modulo 2^bits. The right one keeps tests
// exact.
bool is_unsigned(const Argument& input) {
  return any_of(input.users(), [](const User* user) {
    const auto* compare = dyn_cast<ICmpInst>(user);
    return compare ? compare->isUnsigned() : isa<ZExtInst>(user);
  });
}

}  // namespace

bool is_tracked(const Value& value) {
  const llvm::Type* type = value.getType();
  return type->isPointerTy() || (type->isIntegerTy() && type->getIntegerBitWidth() <= 64);
}

LaunchForms::LaunchForms(const KernelSummary& kernel, LaunchValues values)
    : kernel_(kernel), values_(std::move(values)), thread_split_(values_.block[0]) {
  evaluate();
  if (wanted_split_ != 0) {
    thread_split_ = wanted_split_;
    evaluate();
  }
  for (const Loop* loop : kernel_.loops.getLoopsInPreorder()) {
    if (breaks_only_at_end(*loop)) with_needless_break_.insert(loop);
  }
  if (!with_needless_break_.empty()) evaluate();
}

// As with a last statement `if (step >= n - i) break;`, which guards the counter against wrapping.
bool LaunchForms::breaks_only_at_end(const Loop& loop) const {
  SmallVector<BasicBlock*> exiting;
  loop.getExitingBlocks(exiting);
  const BasicBlock* exit = loop.getUniqueExitBlock();
  const BasicBlock* latch = loop.getLoopLatch();
  if (exiting.size() != 2 || exiting.front() != loop.getHeader() || !exit ||
      !exit->phis().empty() || !latch || !reach(exiting.back()).is_possible ||
      !counter(&loop).trips) {
    return false;
  }
  const BasicBlock* from = exiting.back();
  const auto does_nothing = [](const BasicBlock* block) {
    return none_of(*block, std::mem_fn(&Instruction::mayHaveSideEffects));
  };
  if (kernel_.loops.getLoopFor(from) != &loop || !does_nothing(loop.getHeader()) ||
      (from != latch &&
       !(latch->getSinglePredecessor() == from && succ_size(from) == 2 && does_nothing(latch)))) {
    return false;
  }
  const Condition breaks = edge(*from, *exit);
  const Atom trip = counter(&loop).atom;
  return !breaks.is_possible || any_of(loop_test(loop).facts, [&](const Affine& fact) {
    const bool has_others = !fact.is_constant() && fact.terms.back().atom > trip;
    return !has_others &&
           atoms_.implies(breaks.facts, Affine(1) - fact.with(trip, Affine::of(trip) + 1));
  });
}

std::optional<Affine> LaunchForms::form(const Value* value) const {
  if (!is_tracked(*value)) return std::nullopt;
  if (const auto* constant = dyn_cast<ConstantInt>(value)) return Affine(constant->getSExtValue());
  const auto found = forms_.find(value);
  return found == forms_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Affine> LaunchForms::number(const Value* value, bool is_signed,
                                          const Facts& facts) const {
  const std::optional<Affine> modular = form(value);
  if (!modular) return std::nullopt;
  const llvm::Type* type = value->getType();
  const Interval all =
      Interval::of_type(type->isPointerTy() ? 64 : type->getIntegerBitWidth(), is_signed);
  const Interval range = atoms_.range(*modular, facts);
  const Wide wraps = floor_div(range.low - all.low, all.width() + 1) * (all.width() + 1);
  return range.high - wraps <= all.high ? std::optional(*modular - wraps) : std::nullopt;
}

Condition LaunchForms::reach(const BasicBlock* block) const {
  Condition when = reach_.lookup_or(block, never());
  when.is_exact &= !kernel_.loops.isLoopHeader(block);  // it runs once more than the body
  return when;
}

void LaunchForms::evaluate() {
  atoms_ = {};
  forms_.clear();
  reach_.clear();
  counters_.clear();
  evaluate_inputs();
  for (const BasicBlock* block : kernel_.blocks) {
    const Condition when = find_reach(*block);
    reach_[block] = when;
    if (!when.is_possible) continue;
    if (kernel_.loops.isLoopHeader(block)) {
      evaluate_header(*kernel_.loops.getLoopFor(block));
    } else {
      evaluate_block(*block);
    }
  }
}

Affine LaunchForms::index_subindex(std::int64_t extent) {
  const Atom atom = atoms_.add({.range = {0, extent - 1}, .typical = Affine::of(atoms_.size())});
  return extent == 1 ? Affine() : Affine::of(atom);
}

void LaunchForms::evaluate_inputs() {
  const Affine low = index_subindex(thread_split_);
  const Affine high = index_subindex(values_.block[0] / thread_split_);
  forms_[kernel_.special(Register::thread_index, 0)] = low + high * thread_split_;
  for (const unsigned axis : {1, 2}) {
    forms_[kernel_.special(Register::thread_index, axis)] = index_subindex(values_.block[axis]);
  }
  for (const unsigned axis : {0, 1, 2}) {
    forms_[kernel_.special(Register::block_index, axis)] = index_subindex(values_.grid[axis]);
    forms_[kernel_.special(Register::block_size, axis)] = values_.block[axis];
    forms_[kernel_.special(Register::grid_size, axis)] = values_.grid[axis];
  }
  for (const auto [index, value] : enumerate(values_.inputs)) {
    const Argument* input = kernel_.function.getArg(index);
    if (!is_tracked(*input)) continue;
    if (input->getType()->isPointerTy()) {
      forms_[input] = 0;
    } else if (value) {
      forms_[input] = *value;
    } else {
      const Interval any =
          Interval::of_type(input->getType()->getIntegerBitWidth(), !is_unsigned(*input));
      forms_[input] = Affine::of(atoms_.add({.range = any, .input = index, .typical = Affine()}));
    }
  }
}

void LaunchForms::evaluate_block(const BasicBlock& block) {
  const Facts facts = reach_.at(&block).facts;
  for (const Instruction& instruction : block) {
    if (!is_tracked(instruction)) continue;
    forms_.erase(&instruction);
    Affine form = FormBuilder(*this, instruction, facts).build();
    forms_[&instruction] = std::move(form);
  }
}

Condition LaunchForms::loop_test(const Loop& loop) const {
  const auto* branch = dyn_cast<BranchInst>(loop.getHeader()->getTerminator());
  if (!branch || !loop.isLoopExiting(loop.getHeader())) return unknown();
  return raw_condition(branch->getCondition(), loop.contains(branch->getSuccessor(0)),
                       reach_.at(loop.getHeader()).facts);
}

// Guesses the number of trips from the first iteration, then checks that nothing wraps before it.
void LaunchForms::evaluate_header(const Loop& loop) {
  const BasicBlock& header = *loop.getHeader();
  const Facts facts = reach_.at(&header).facts;
  const Atom atom = atoms_.add({.typical = Affine::of(atoms_.size())});
  counters_[&loop] = {.atom = atom};
  const auto test_up_to = [&](Wide last) {
    atoms_.forget_from(atom + 1);
    atoms_[atom].range = {0, last};
    evaluate_block(header);
    return loop_test(loop);
  };

  Wide trips = endless;
  for (const Affine& fact : test_up_to(0).facts) {
    const Wide step = fact.coefficient(atom);
    if (step <= 0) continue;
    const Wide room = -atoms_.range(fact, facts).low;
    trips = std::min(trips, std::max<Wide>(floor_div(room, step) + 1, 0));
  }
  const Condition test = test_up_to(trips);
  const bool ends =
      trips < endless &&
      any_of(
          test.facts,
          [&](const Affine& fact) { return atoms_.range(fact.with(atom, trips), facts).low > 0; });
  Counter& counter = counters_[&loop];
  if (ends) {
    counter.trips = trips;
    counter.is_regular =
        test.is_exact &&
        (loop.getExitingBlock() == &header || with_needless_break_.contains(&loop)) &&
        all_of(test.facts, [&](const Affine& fact) {
          const bool has_others = !fact.is_constant() && fact.terms.back().atom > atom;
          return !has_others && (fact.coefficient(atom) >= 0 || atoms_.implies(facts, fact));
        });
    counter.is_constant = counter.is_regular && all_of(test.facts, [&](const Affine& fact) {
                            return atoms_.implies(facts, fact.with(atom, trips - 1));
                          });
  } else {
    test_up_to(endless);
  }
  reach_[&header].is_exact &= counter.is_regular;
}

Condition LaunchForms::edge(const BasicBlock& from, const BasicBlock& to) const {
  const Condition& before = reach_.at(&from);
  if (!before.is_possible) return never();
  const auto* branch = dyn_cast<BranchInst>(from.getTerminator());
  if (!branch) return both(before, unknown());
  if (from.getUniqueSuccessor()) return before;
  const bool outcome = branch->getSuccessor(0) == &to;
  // After a failed assertion no result matters.
  if (isa<UnreachableInst>(branch->getSuccessor(outcome ? 1 : 0)->getTerminator())) return before;
  return both(before, condition(branch->getCondition(), outcome, before.facts));
}

Condition LaunchForms::find_reach(const BasicBlock& block) const {
  if (block.isEntryBlock()) return {.is_exact = !kernel_.obstacle};
  SmallVector<Condition, 2> ways;
  for (const BasicBlock* from : predecessors(&block)) {
    if (kernel_.dominators.dominates(&block, from)) continue;
    Condition way = reach_.contains(from) ? edge(*from, block) : unknown();
    const Loop* left = kernel_.loops.getLoopFor(from);
    way.is_exact &= !left || left->contains(&block);
    if (way.is_possible) ways.push_back(std::move(way));
  }
  if (ways.empty()) return never();

  const BasicBlock* above = kernel_.dominators.getNode(&block)->getIDom()->getBlock();
  for (const Loop* loop = kernel_.loops.getLoopFor(above); loop && !loop->contains(&block);
       loop = kernel_.loops.getLoopFor(above)) {
    above = kernel_.dominators.getNode(loop->getHeader())->getIDom()->getBlock();
  }
  if (kernel_.post_dominators.dominates(&block, above)) return reach_.at(above);
  return ways.size() == 1 ? ways.front() : both(reach_.at(above), unknown());
}

Condition LaunchForms::condition(const Value* test, bool outcome, const Facts& facts,
                                 unsigned depth) const {
  Condition result = raw_condition(test, outcome, facts, depth);
  erase_if(result.facts, [&](const Affine& fact) { return atoms_.implies(facts, fact); });
  for (const Affine& fact : result.facts) {
    result.is_possible &= !atoms_.implies(facts, Affine(1) - fact);
  }
  return result;
}

Condition LaunchForms::raw_condition(const Value* test, bool outcome, const Facts& facts,
                                     unsigned depth) const {
  using namespace PatternMatch;
  if (const auto* compare = dyn_cast<ICmpInst>(test)) return comparison(*compare, outcome, facts);
  if (const auto known = form(test); known && known->is_constant()) {
    return (known->constant % 2 != 0) == outcome ? Condition() : never();
  }
  if (depth > max_condition_depth) return unknown();
  const Value* a = nullptr;
  const Value* b = nullptr;
  if (match(test, m_Not(m_Value(a)))) return raw_condition(a, !outcome, facts, depth + 1);
  const bool is_and = match(test, m_LogicalAnd(m_Value(a), m_Value(b)));
  if (!is_and && !match(test, m_LogicalOr(m_Value(a), m_Value(b)))) return unknown();
  if (is_and != outcome)
    return either(condition(a, outcome, facts, depth + 1), condition(b, outcome, facts, depth + 1));
  return both(raw_condition(a, outcome, facts, depth + 1),
              raw_condition(b, outcome, facts, depth + 1));
}

Condition LaunchForms::comparison(const ICmpInst& compare, bool outcome, const Facts& facts) const {
  CmpInst::Predicate predicate = outcome ? compare.getPredicate() : compare.getInversePredicate();
  const Value* left = compare.getOperand(0);
  const Value* right = compare.getOperand(1);
  if (const auto* input = dyn_cast<Argument>(left); input && isa<ConstantPointerNull>(right)) {
    const std::optional<std::int64_t> is_set = values_.inputs[input->getArgNo()];
    if (!is_set || !compare.isEquality()) return unknown();
    return (*is_set != 0) == (predicate == CmpInst::ICMP_NE) ? Condition() : never();
  }
  const bool are_pointers = left->getType()->isPointerTy();
  if (are_pointers && (!sole_base(left) || sole_base(left) != sole_base(right))) return unknown();
  if (ICmpInst::isGT(predicate) || ICmpInst::isGE(predicate)) {
    std::swap(left, right);
    predicate = CmpInst::getSwappedPredicate(predicate);
  }

  return ordering(predicate, left, right, facts);
}

// The predicate is not "greater".
Condition LaunchForms::ordering(CmpInst::Predicate predicate, const Value* left, const Value* right,
                                const Facts& facts, unsigned depth) const {
  // As in `i < min(first + chunk, n)`.
  if (const auto* least = dyn_cast<MinMaxIntrinsic>(right);
      least && depth < 2 && least->getPredicate() == CmpInst::getStrictPredicate(predicate)) {
    Condition apart = both(ordering(predicate, left, least->getLHS(), facts, depth + 1),
                           ordering(predicate, left, least->getRHS(), facts, depth + 1));
    if (apart.is_exact) return apart;
  }
  const bool is_signed = left->getType()->isPointerTy() || !CmpInst::isUnsigned(predicate);
  std::optional<Affine> a = number(left, is_signed, facts);
  const std::optional<Affine> b = number(right, is_signed, facts);
  Condition result;
  if (!a && b && !is_signed && number(right, true, facts) == b) {
    // A negative number is too large as an unsigned one.
    a = number(left, /*is_signed=*/true, facts);
    if (a) result.facts.push_back(*a * -1);
  }
  if (!a || !b || !(*a - *b).is_tame()) return unknown();
  const Affine excess = *a - *b;
  if (predicate == CmpInst::ICMP_EQ) {
    result.facts = {excess, excess * -1};
  } else if (predicate != CmpInst::ICMP_NE) {
    result.facts.push_back(excess + (CmpInst::isStrictPredicate(predicate) ? 1 : 0));
  } else if (atoms_.implies(facts, excess)) {
    result.facts = {excess + 1};
  } else if (atoms_.implies(facts, excess * -1)) {
    result.facts = {Affine(1) - excess};
  } else {
    return unknown();
  }
  for (Affine& fact : result.facts) fact = tightened(fact);
  return result;
}

}  // namespace lanewise::analysis
