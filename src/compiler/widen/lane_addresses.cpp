#include "widen/lane_addresses.h"

#include <llvm/Support/SaveAndRestore.h>

#include <numeric>

#include "analysis/iterations.h"
#include "ir/operations.h"
#include "widen/lane_ops.h"

namespace lanewise::widen {

using namespace llvm;

namespace {

// Threads that lie this many of an index's steps apart have rows of their own.
constexpr std::int64_t shortest_row = 8;
constexpr std::size_t most_iterations = 16;

std::uint32_t magnitude(std::uint32_t value) { return std::min(value, -value); }

// If `a` lies `distance` past `b`, give or take any multiple of the unit.
bool may_overlap(const LaneAddress& a, const LaneAddress& b, std::int64_t distance,
                 std::int64_t unit) {
  const std::int64_t rest = (distance % unit + unit) % unit;
  return rest < b.size || unit - rest < a.size;
}

}  // namespace

LaneAddresses::LaneAddresses(Function& function, const protocol::Specialization& facts)
    : block_(facts.block),
      is_small_grid_(facts.small_buffers),
      threads_(block_.volume()),
      loops_(function),
      shapes_(block_shapes(function)),
      always_{.values = analysis::ThreadValues(block_)},
      sums_(function.getDataLayout(), /*small_buffers=*/true) {}

const Loop* LaneAddresses::loop_of(const Value* value) const {
  const auto* instruction = dyn_cast<Instruction>(value);
  return instruction ? shapes_.flow().loops().getLoopFor(instruction->getParent()) : nullptr;
}

std::uint32_t LaneAddresses::unit_of(const Value* value) const {
  return 1U << std::min(shapes_.of(value).zeros, 12U);
}

ConstantRange LaneAddresses::range_of(const Value* value, unsigned widening) {
  if (!value->getType()->isIntegerTy()) return ConstantRange::getFull(32);
  if (is_small_grid_ && ir::op_of(*value) == ir::Op::block_index &&
      ir::axis_of(*cast<Instruction>(value)) == 0)
    return {APInt(32, 0), APInt(32, INT32_MAX / block_.x)};
  const SCEV* expression = loops_.evolution.getSCEV(const_cast<Value*>(value));
  const bool is_signed = widening != Instruction::ZExt;
  const ConstantRange range =
      computeConstantRange(value, is_signed)
          .intersectWith(is_signed ? loops_.evolution.getSignedRange(expression)
                                   : loops_.evolution.getUnsignedRange(expression));
  return is_signed ? range.sextOrTrunc(32) : range.zextOrTrunc(32);
}

std::span<LaneAddresses::Moment> LaneAddresses::iterations(const BasicBlock* a, const BasicBlock* b,
                                                           Advances advances) {
  const Loop* loop = shapes_.flow().loops().getLoopFor(a);
  while (loop && (!loop->contains(b) || advances(loop))) loop = loop->getParentLoop();
  if (!loop) return {};
  const auto [entry, is_new] = iterations_.try_emplace(loop);
  if (is_new) {
    for (auto& counters : analysis::list_iterations(*loop, block_, most_iterations))
      entry->second.push_back({counters, analysis::ThreadValues(block_, counters)});
  }
  return entry->second;
}

LaneAddress LaneAddresses::of(const Value* pointer, std::int32_t size, const BasicBlock* block,
                              Moment* moment) {
  const SaveAndRestore then(now_, moment ? moment : &always_);
  return fill({.size = size, .block = block, .may_run = &threads_at(block)}, pointer);
}

LaneAddress LaneAddresses::loosely(const Value* pointer, std::int32_t size,
                                   const BasicBlock* block) {
  return fill({.size = size, .block = block, .is_loose = true, .may_run = &threads_at(block)},
              pointer);
}

LaneAddress LaneAddresses::fill(LaneAddress address, const Value* pointer) {
  std::vector<std::uint32_t> by_thread(threads_);
  add(address, by_thread, pointer, 1);
  address.by_thread = &*thread_parts_.insert(std::move(by_thread)).first;
  return address;
}

const std::vector<bool>& LaneAddresses::threads_at(const BasicBlock* block) {
  const std::vector<bool>*& known = now_->threads_by_block[block];
  if (known) return *known;
  std::vector<bool> threads(threads_, true);
  for (auto* node = shapes_.flow().dominators().getNode(block); node; node = node->getIDom()) {
    const BasicBlock* before = node->getBlock()->getSinglePredecessor();
    const auto* branch = before ? dyn_cast<BranchInst>(before->getTerminator()) : nullptr;
    if (branch && branch->isConditional())
      keep_threads(threads, branch->getCondition(), branch->getSuccessor(0) == node->getBlock());
  }
  return *(known = &*thread_sets_.insert(std::move(threads)).first);
}

void LaneAddresses::keep_threads(std::vector<bool>& threads, const Value* condition, bool value) {
  using namespace PatternMatch;
  const Value* a = nullptr;
  const Value* b = nullptr;
  const APInt* bound = nullptr;
  if (value ? match(condition, m_LogicalAnd(m_Value(a), m_Value(b)))
            : match(condition, m_LogicalOr(m_Value(a), m_Value(b)))) {
    keep_threads(threads, a, value);
    keep_threads(threads, b, value);
  } else if (const auto& values = now_->values.of(condition); values.is_exact) {
    for (std::size_t thread = 0; thread < threads_; ++thread)
      threads[thread] = threads[thread] && (values[thread] != 0) == value;
  } else if (CmpPredicate predicate;
             match(condition, m_ICmp(predicate, m_Value(a), m_APInt(bound))) &&
             bound->getBitWidth() == 32) {
    const auto holds = ConstantRange::makeExactICmpRegion(predicate, *bound);
    keep_threads_in(threads, a, value ? holds : holds.inverse());
  }
}

// Whatever the block, `blockIdx.x * 32 + threadIdx.x < 20` fails in the last 12 threads.
void LaneAddresses::keep_threads_in(std::vector<bool>& threads, const Value* index,
                                    ConstantRange allowed) {
  const AddressSum& sum = sums_.of(index);
  std::vector<std::uint32_t> known(threads_, sum.constant);
  for (const auto& [term, factor] : sum.terms) {
    const auto& values = now_->values.of(term.first);
    if (!values.is_exact || !term.first->getType()->isIntegerTy(32)) {
      allowed =
          allowed.sub(range_of(term.first, term.second).multiply(APInt(32, std::uint32_t(factor))));
      continue;
    }
    for (auto [thread, total] : enumerate(known)) total += factor * values[thread];
  }
  for (const auto [thread, total] : enumerate(known))
    threads[thread] = threads[thread] && allowed.contains(APInt(32, total));
}

void LaneAddresses::add(LaneAddress& address, std::vector<std::uint32_t>& by_thread,
                        const Value* value, std::uint32_t scale) {
  const AddressSum& sum = sums_.of(value);
  address.constant += scale * sum.constant;
  for (const auto& [term, factor] : sum.terms) {
    const auto [part, widening] = term;
    const std::uint32_t weight = scale * factor;
    const bool is_base =
        part->getType()->isPointerTy() && isa<Argument, GlobalVariable>(part->stripPointerCasts());
    if (is_base ||
        (!now_->counters.contains(part) && add_induction(address, by_thread, part, weight)))
      continue;
    address.pitch = std::gcd(address.pitch, magnitude(weight));
    const analysis::ThreadValues::Values& values = now_->values.of(part);
    if (shapes_.of(part).is_uniform() && !values.is_exact) {
      LaneAddress::Unknown& unknown = address.unknowns[values[0]];
      unknown = {unknown.scale + weight, unit_of(part), std::uint32_t(values[0]), loop_of(part),
                 range_of(part, widening)};
      continue;
    }
    if (address.is_loose && !values.is_exact) {
      address.unknowns[++loose_unknowns_] = {.scale = weight, .range = range_of(part, widening)};
      continue;
    }
    const unsigned bits =
        widening == Instruction::SExt ? part->getType()->getIntegerBitWidth() : 64;
    if (values.is_exact && values.all.size() == 1) {
      address.constant += weight * SignExtend64(values[0], bits);
      continue;
    }
    for (auto [thread, total] : enumerate(by_thread))
      total += weight * SignExtend64(values[thread], bits);
    if (values.is_exact) continue;
    // `(i + 1) * n` differs by thread just as `i * n` does.
    const auto from_first = [&](std::uint64_t each) { return std::uint32_t(each - values[0]); };
    address.inexact[hash_combine_range(map_to_vector(values.all, from_first))] += weight;
    find_unsteady_loops(part, address);
  }
}

// `i = start; ...; i += step` is its start and an unknown multiple of the step.
bool LaneAddresses::add_induction(LaneAddress& address, std::vector<std::uint32_t>& by_thread,
                                  const Value* value, std::uint32_t scale) {
  const auto* phi = dyn_cast<PHINode>(value);
  const Loop* loop = loop_of(value);
  if (!phi || !loop || phi->getParent() != loop->getHeader()) return false;
  const AddressSum& next = sums_.of(phi->getIncomingValueForBlock(loop->getLoopLatch()));
  std::uint32_t step = next.constant;
  std::uint32_t unit = magnitude(step);
  bool counts = false;
  for (const auto& [term, factor] : next.terms) {
    if (term.first == phi && factor == 1) {
      counts = true;
    } else if (loop->isLoopInvariant(term.first) && shapes_.of(term.first).is_uniform()) {
      step += factor * now_->values.of(term.first)[0];
      unit = std::gcd(unit, magnitude(factor * unit_of(term.first)));
    } else {
      return false;
    }
  }
  if (!counts) return false;
  const std::uint64_t order = shapes_.flow().index_of(loop->getHeader()) + 1;
  LaneAddress::Unknown& progress = address.unknowns[order << 32 | step];
  address.pitch = std::gcd(address.pitch, magnitude(scale * unit));
  const bool has_known_step = next.terms.size() == 1;
  progress = {progress.scale + scale, unit, step, loop};
  unsigned trips =
      loops_.evolution.getSmallConstantMaxTripCount(loops_.loops.getLoopFor(loop->getHeader()));
  // A loop that tests first leaves before its last trip has come to the body.
  if (trips > 1 && loop->getExitingBlock() == loop->getHeader() &&
      address.block != loop->getHeader() && loop->contains(address.block))
    --trips;
  if (trips != 0 && has_known_step) {
    progress.range = ConstantRange(APInt(32, 0), APInt(32, trips)).multiply(APInt(32, step));
  }
  add(address, by_thread, phi->getIncomingValueForBlock(loop->getLoopPreheader()), scale);
  return true;
}

// A row's number may follow a grid-stride loop. With a loaded index, or one that all threads share,
// as in `(t + k) % 32`, a lane comes to where another has been.
void LaneAddresses::find_unsteady_loops(const Value* value, LaneAddress& address) const {
  SmallSetVector<const Value*, 16> sources;
  sources.insert(value);
  for (std::size_t next = 0; next < sources.size(); ++next) {
    const Loop* loop = loop_of(sources[next]);
    if (!loop) continue;
    const auto* source = cast<Instruction>(sources[next]);
    if (isa<PHINode>(source) && source->getParent() == loop->getHeader() &&
        !shapes_.of(source).is_uniform() &&
        isa<BinaryOperator>(
            cast<PHINode>(source)->getIncomingValueForBlock(loop->getLoopLatch())) &&
        source != value) {
      continue;
    }
    if (isa<PHINode>(source) || source->mayReadFromMemory()) {
      if (!is_contained(address.unsteady_in, loop)) address.unsteady_in.push_back(loop);
    } else {
      sources.insert_range(source->operand_values());
    }
  }
}

// From one lane in `b` to another of the same warp in `a`, in rising order.
const std::vector<std::int32_t>& LaneAddresses::gaps(const LaneAddress& a, const LaneAddress& b) {
  const auto [entry, is_new] = gaps_.try_emplace({a.by_thread, b.by_thread, a.may_run, b.may_run});
  std::vector<std::int32_t>& found = entry->second;
  if (!is_new) return found;
  const std::vector<std::uint32_t>& to = *a.by_thread;
  const std::vector<std::uint32_t>& from = *b.by_thread;
  for (std::size_t first = 0; first < threads_; first += warp_size) {
    const auto lanes = seq(first, std::min(threads_, first + warp_size));
    const auto is_as_in_first_warp = [&](std::size_t thread) {
      const std::uint32_t shift = to[first] - to[0];
      const std::size_t lane = thread - first;
      return to[thread] == to[lane] + shift && from[thread] == from[lane] + shift &&
             (*a.may_run)[thread] <= (*a.may_run)[lane] &&
             (*b.may_run)[thread] <= (*b.may_run)[lane];
    };
    if (first != 0 && all_of(lanes, is_as_in_first_warp)) continue;
    for (const std::size_t one : lanes) {
      for (const std::size_t other : lanes) {
        if (one != other && (*a.may_run)[one] && (*b.may_run)[other])
          found.push_back(std::int32_t(to[one] - from[other]));
      }
    }
  }
  sort(found);
  found.erase(unique(found), found.end());
  return found;
}

bool LaneAddresses::are_other_fields(const LaneAddress& a, const LaneAddress& b) {
  const std::uint32_t pitch = std::gcd(a.pitch, b.pitch);
  return pitch != 0 && !may_overlap(a, b, std::int32_t(a.constant - b.constant), pitch);
}

bool LaneAddresses::overlap_as_neighbours(const LaneAddress& a, const LaneAddress& b, Proof proof) {
  return a.by_thread == b.by_thread &&
         equal(make_first_range(a.unknowns), make_first_range(b.unknowns)) &&
         may_meet(a, b, proof, [](const Loop*) { return false; });
}

bool LaneAddresses::may_meet(const LaneAddress& a, const LaneAddress& b, Proof proof,
                             Advances advances) {
  if (proof == Proof::full && !a.inexact.empty()) return true;
  std::int64_t unit = 0;
  SmallVector<std::uint32_t> examples;
  ConstantRange shifts(APInt(32, a.constant - b.constant));
  for (const auto& [one, other] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    for (const auto& [name, unknown] : one->unknowns) {
      const auto same = other->unknowns.find(name);
      const bool is_shared =
          same != other->unknowns.end() && !(unknown.loop && advances(unknown.loop));
      const std::uint32_t scale = unknown.scale - (is_shared ? same->second.scale : 0);
      const ConstantRange shift = unknown.range.multiply(APInt(32, scale));
      if (one == &a) shifts = shifts.add(shift);
      if (one != &a && !is_shared) shifts = shifts.sub(shift);
      unit = std::gcd(unit, magnitude(scale * unknown.unit));
      if (scale != 0) examples.append({scale * unknown.example, -scale * unknown.example});
    }
  }
  const std::vector<std::int32_t>& between = gaps(a, b);
  const auto is_within_reach = [&](std::int32_t gap) {
    const ConstantRange overlap(APInt(32, 1U - gap - a.size), APInt(32, 0U - gap + b.size));
    return !shifts.intersectWith(overlap).isEmptySet();
  };
  // What is evident in the examples need not be sure.
  const bool trusts_gaps = a.inexact.empty() || proof == Proof::all_but_evident;
  if (trusts_gaps && none_of(between, is_within_reach)) return false;
  const auto overlap_at = [&](std::uint32_t shift) {
    const std::int64_t offset = std::int32_t(a.constant - b.constant + shift);
    const auto nearest = upper_bound(between, -a.size - offset);
    return nearest != between.end() && *nearest + offset < b.size;
  };
  const bool is_near = a.by_thread == b.by_thread && unit < std::int64_t{warp_size} * a.size;
  if (proof == Proof::all_but_evident && unit != 0 && !is_near) return false;
  // A full proof needs no examples, which may lie outside an unknown's range.
  if (proof == Proof::full) examples.clear();
  if (overlap_at(0) || any_of(examples, overlap_at)) return true;
  if (unit == 0 || proof == Proof::own_rows_and_unknowns) return false;
  return any_of(between, [&](std::int32_t gap) {
    const std::int64_t distance = std::int32_t(gap + a.constant - b.constant);
    return may_overlap(a, b, distance, unit) && (!trusts_gaps || is_within_reach(gap)) &&
           (proof == Proof::full || std::abs(std::int64_t{gap}) < shortest_row * unit);
  });
}

}  // namespace lanewise::widen
