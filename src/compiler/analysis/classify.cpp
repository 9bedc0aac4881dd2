#include "analysis/classify.h"

namespace lanewise::analysis {
namespace {

using namespace llvm;

std::optional<Affine> typical_offset(const LaunchForms& launch, const Site& site) {
  return site.offset ? launch.atoms().typical(*site.offset) : std::nullopt;
}

// The bytes between the accesses of neighbouring threads.
Wide thread_stride(const LaunchForms& launch, const Affine& offset) {
  for (Atom atom = 0; atom < subindex::end_of_indices; ++atom) {
    if (!launch.atoms()[atom].range.is_point()) return magnitude(offset.coefficient(atom));
  }
  return 0;
}

// The size of the array element or struct that an access is part of.
Wide element_size(const Site& site) {
  for (const Value* pointer = site.access->pointer(); isa<GEPOperator>(pointer);) {
    const auto* step = cast<GEPOperator>(pointer);
    if (!step->hasAllConstantIndices() && step->getSourceElementType()->isStructTy()) {
      return site.block()->getDataLayout().getTypeAllocSize(step->getSourceElementType());
    }
    pointer = step->getPointerOperand();
  }
  return site.access->size;
}

bool accesses_shared_memory(const Value* value) {
  const Value* pointer = getLoadStorePointerOperand(value);
  return pointer && getUnderlyingObject(pointer)->getType()->getPointerAddressSpace() ==
                        NVPTXAS::ADDRESS_SPACE_SHARED;
}

bool moves_a_tile(const Site& site) {
  const Instruction* instruction = site.access->instruction;
  if (const auto* store = dyn_cast<StoreInst>(instruction)) {
    return accesses_shared_memory(store->getValueOperand());
  }
  return any_of(instruction->users(), [](const User* user) {
    return accesses_shared_memory(user) ||
           (isa<PHINode>(user) && any_of(user->users(), accesses_shared_memory));
  });
}

bool adds_products_in_a_loop(const KernelSummary& kernel) {
  const auto is_loaded = [](const Value* value) {
    while (isa<CastInst>(value)) value = cast<CastInst>(value)->getOperand(0);
    return isa<LoadInst>(value);
  };
  return any_of(instructions(kernel.function), [&](const Instruction& instruction) {
    const auto* call = dyn_cast<IntrinsicInst>(&instruction);
    const bool multiplies =
        call ? call->getIntrinsicID() == Intrinsic::fma
             : is_contained({Instruction::FMul, Instruction::Mul}, instruction.getOpcode());
    return multiplies && kernel.loops.getLoopFor(instruction.getParent()) &&
           is_loaded(instruction.getOperand(0)) && is_loaded(instruction.getOperand(1));
  });
}

// The accesses that one pointer sees in one direction.
struct Stream {
  SmallVector<const Site*, 2> sites;
  std::optional<Stripe> extent;
  double executions = 0;

  void add(const Site& site) {
    sites.push_back(&site);
    executions += site.executions;
    if (site.extent) extent = extent.value_or(*site.extent).hull(*site.extent);
  }
  // How many different places it may reach.
  double elements() const {
    const double size = sites.front()->access->size;
    return extent ? std::min(extent->width() / size, executions) : executions;
  }
  double reuse() const { return executions / elements(); }
};

struct Streams {
  std::vector<Stream> reads;
  std::vector<Stream> writes;
};

Streams gather_streams(ArrayRef<Site> sites) {
  std::map<std::pair<bool, unsigned>, Stream> by_input;
  for (const Site& site : sites) {
    if (!site.access->has_one_base) continue;
    by_input[{site.access->writes, site.access->inputs.front()}].add(site);
  }
  Streams streams;
  for (auto& [key, stream] : by_input)
    (key.first ? streams.writes : streams.reads).push_back(stream);
  return streams;
}

double most_elements(ArrayRef<Stream> streams) {
  double most = 0;
  for (const Stream& stream : streams) most = std::max(most, stream.elements());
  return most;
}

// Whether a loop moves through an array as one of the thread's indices does, so that reads overlap.
bool slides(const LaunchForms& launch, const Site& site, const Affine& offset) {
  return any_of(loops_around(launch.kernel(), site.block()), [&](const Loop* loop) {
    const Wide step = magnitude(offset.coefficient(launch.counter(loop).atom));
    return any_of(offset.terms, [&](const Affine::Term& term) {
      return term.atom < subindex::end_of_indices && magnitude(term.coefficient) == step;
    });
  });
}

bool reads_neighbours(const LaunchForms& launch, const Stream& stream) {
  const Site& first = *stream.sites.front();
  const std::optional<Affine> centre = typical_offset(launch, first);
  if (!centre || thread_stride(launch, *centre) != element_size(first)) return false;
  // A tile with a halo is read little more than once.
  if (stream.reuse() < 1.5) return stream.reuse() > 1 && moves_a_tile(first);
  return slides(launch, first, *centre) || any_of(stream.sites, [&](const Site* other) {
           const std::optional<Affine> offset = typical_offset(launch, *other);
           if (!offset || thread_stride(launch, *offset) != element_size(first)) return false;
           const Affine distance = *offset - *centre;
           return distance.is_constant() ? magnitude(distance.constant) >= element_size(first)
                                         : launch.atoms()[distance.terms.front().atom].divisor != 0;
         });
}

// Whether a loop that reads the stream carries a value, such as a sum, that is not just an index.
bool is_accumulated(const KernelSummary& kernel, const Stream& stream) {
  return any_of(stream.sites, [&](const Site* site) {
    const Loop* loop = kernel.loops.getLoopFor(site->block());
    return loop && any_of(loop->getHeader()->phis(),
                          [&](const PHINode& phi) { return !kernel.steps.contains(&phi); });
  });
}

// Whether two index subindices come in one order in the input and in the other in the output.
bool swaps_axes(const LaunchForms& launch, const Site& read, const Site& write) {
  const std::optional<Affine> from = typical_offset(launch, read);
  const std::optional<Affine> to = typical_offset(launch, write);
  if (!from || !to) return false;
  for (const auto& [a, a_from] : from->terms) {
    for (const auto& [b, b_from] : from->terms) {
      if (a_from < b_from && to->coefficient(a) > to->coefficient(b) && to->coefficient(b) > 0) {
        return true;
      }
    }
  }
  return any_of(to->terms, [&](const Affine::Term& term) {
    return launch.atoms()[term.atom].divisor != 0 &&
           from->coefficient(term.atom) != term.coefficient;
  });
}

}  // namespace

AccessPattern access_pattern(const LaunchForms& launch, const Site& site) {
  const auto* call = dyn_cast<CallInst>(site.access->instruction);
  if (call && call->isConvergent()) return AccessPattern::tiled;  // a warp's matrix
  if (!site.offset) return AccessPattern::unknown;
  if (launch.atoms().is_from_memory(*site.offset)) {
    return site.access->writes ? AccessPattern::scatter : AccessPattern::gather;
  }
  const std::optional<Affine> offset = typical_offset(launch, site);
  if (!offset) return AccessPattern::random;
  if (launch.values().block[1] > 1 && moves_a_tile(site)) return AccessPattern::tiled;
  const Wide stride = thread_stride(launch, *offset);
  if (stride == element_size(site)) return AccessPattern::coalesced;
  if (stride == 0 && launch.values().block[0] > 1) return AccessPattern::broadcast;
  const auto loops = loops_around(launch.kernel(), site.block());
  if (!loops.empty() &&
      magnitude(offset->coefficient(launch.counter(loops.back()).atom)) == element_size(site)) {
    return AccessPattern::sequential;
  }
  return stride == 0 ? AccessPattern::broadcast : AccessPattern::strided;
}

AccessPattern combine(AccessPattern a, AccessPattern b) {
  using enum AccessPattern;
  const auto hides = [](AccessPattern main, AccessPattern other) {
    return other == main || other == broadcast ||
           (other == coalesced && is_contained({tiled, gather, scatter, random}, main));
  };
  if (hides(a, b)) return a;
  return hides(b, a) ? b : mixed;
}

OperationKind operation_kind(const LaunchForms& launch, ArrayRef<Site> sites) {
  const KernelSummary& kernel = launch.kernel();
  const auto [reads, writes] = gather_streams(sites);
  const auto is_irregular = [&](const Site& site) {
    return is_contained({AccessPattern::gather, AccessPattern::scatter, AccessPattern::random,
                         AccessPattern::unknown},
                        access_pattern(launch, site));
  };
  if (writes.empty() || any_of(sites, is_irregular)) return OperationKind::custom;

  if (any_of(reads, [&](const Stream& stream) { return reads_neighbours(launch, stream); })) {
    return OperationKind::stencil;
  }
  const auto is_reused = [](const Stream& stream) { return stream.reuse() >= 4; };
  if (adds_products_in_a_loop(kernel) && count_if(reads, is_reused) >= 2) {
    return OperationKind::matrix_product;
  }
  const bool has_atomics =
      any_of(sites, [](auto& site) { return site.access->instruction->isAtomic(); });
  const bool accumulates =
      any_of(reads, [&](const Stream& stream) { return is_accumulated(kernel, stream); });
  if ((kernel.cooperates || has_atomics || accumulates) &&
      2 * most_elements(writes) <= most_elements(reads)) {
    return OperationKind::reduction;
  }
  // Such as a softmax, which reads each row a few times.
  const auto is_summed = [&](const Stream& stream) {
    return !is_reused(stream) && is_accumulated(kernel, stream);
  };
  if (kernel.cooperates && any_of(reads, is_summed)) return OperationKind::reduction;
  if (reads.size() == 1 && writes.size() == 1 &&
      swaps_axes(launch, *reads.front().sites.front(), *writes.front().sites.front())) {
    return OperationKind::transpose;
  }
  const bool reads_more_often = any_of(reads, [&](const Stream& stream) {
    return stream.sites.front()->executions > 2 * writes.front().executions;
  });
  return kernel.cooperates || has_atomics || reads_more_often ? OperationKind::custom
                                                              : OperationKind::elementwise;
}

}  // namespace lanewise::analysis
