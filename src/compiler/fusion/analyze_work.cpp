#include "fusion/analyze_work.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>

#include "analysis/classify.h"
#include "fusion/model/cost.h"
#include "ir/operations.h"

namespace lanewise::fusion {
namespace {

using namespace llvm;

// One thread's share of a warp's product of floating-point matrices, or else 0.
double matrix_operations(const Instruction& instruction) {
  const auto call = ir::Wmma::of(instruction);
  if (!call || call->kind != ir::Wmma::multiply ||
      !instruction.getType()->getContainedType(0)->isFPOrFPVectorTy()) {
    return 0;
  }
  return 2.0 * call->m * call->n * call->k / 32;
}

double float_operations(const Instruction& instruction) {
  if (const double operations = matrix_operations(instruction); operations != 0) return operations;
  const llvm::Type* type = instruction.getType();
  if (!type->isFPOrFPVectorTy()) return 0;
  const auto* vector = dyn_cast<FixedVectorType>(type);
  const double elements = vector ? vector->getNumElements() : 1;
  if (isa<BinaryOperator, AtomicRMWInst>(instruction)) return elements;
  const auto* call = dyn_cast<CallInst>(&instruction);
  if (!call || call->isConvergent() || call->arg_empty() ||
      call->getArgOperand(0)->getType() != type) {
    return 0;
  }
  const Intrinsic::ID id = call->getIntrinsicID();
  if (id == Intrinsic::fabs || id == Intrinsic::copysign) return 0;
  return id == Intrinsic::fma ? 2 * elements : elements;
}

// Loops such as a reduction's, whose variable is halved, have no affine count.
class ConstantTrips {
 public:
  explicit ConstantTrips(const analysis::KernelSummary& kernel)
      : no_library_(kernel.function.getParent()->getTargetTriple()),
        assumptions_(kernel.function),
        dominators_(kernel.function),
        evolution_(kernel.function, library_, assumptions_, dominators_, loops_) {}

  // Of the body of a loop that tests at its top.
  std::optional<double> of(const Loop& loop) {
    const unsigned tests =
        evolution_.getSmallConstantTripCount(loops_.getLoopFor(loop.getHeader()));
    return tests > 0 ? std::optional(tests - 1) : std::nullopt;
  }

 private:
  TargetLibraryInfoImpl no_library_;
  TargetLibraryInfo library_{no_library_};
  AssumptionCache assumptions_;
  DominatorTree dominators_;
  LoopInfo loops_{dominators_};
  ScalarEvolution evolution_;
};

void count_float_operations(const analysis::LaunchForms& launch, WorkAnalysis& work) {
  ConstantTrips constant_trips(launch.kernel());
  double conditional = 0;
  for (const BasicBlock* block : launch.kernel().blocks) {
    double each = 0;
    for (const Instruction& instruction : *block) each += float_operations(instruction);
    double all = each > 0 ? each * count_executions(launch, block) : 0;
    if (all == 0) continue;
    bool is_exact = launch.reach(block).is_exact;
    for (const Loop* loop : loops_around(launch.kernel(), block)) {
      const analysis::Counter& counter = launch.counter(loop);
      if (counter.trips.value_or(analysis::believable_trips) < analysis::believable_trips) {
        work.is_count_known &= counter.is_regular;
      } else if (const std::optional<double> trips = constant_trips.of(*loop)) {
        all *= *trips / analysis::usual_trips;
        is_exact = true;
      } else {
        work.is_count_known = false;
      }
    }
    work.float_operations += all;
    if (!is_exact) conditional += all;
  }
  constexpr double tolerated_share = 0.1;
  work.is_count_known &= conditional <= tolerated_share * work.float_operations;
}

void count_control(const analysis::KernelSummary& kernel, WorkAnalysis& work) {
  const auto varying = varying_values(kernel);
  for (const BasicBlock* block : kernel.blocks) {
    work.barriers +=
        count_if(*block, [](const Instruction& each) { return ir::has(each, ir::block_barrier); });
    if (succ_size(block) < 2) continue;
    ++work.branches;
    work.divergent_branches += varying.contains(block->getTerminator());
  }
}

double traffic_where(Node& node, bool Touch::* direction) {
  std::vector<Touch> touches;
  for (Touch touch : node.touches) {
    if (!(touch.*direction)) continue;
    touch.reads = touch.writes = false;
    touch.*direction = true;
    touches.push_back(touch);
  }
  return traffic(to_vector(make_pointer_range(touches)));
}

std::vector<AccessInfo> list_accesses(const Node& node, ArrayRef<std::string> names) {
  std::vector<AccessInfo> accesses;
  for (const analysis::Site& site : node.analysis->sites) {
    const analysis::MemoryAccess& access = *site.access;
    auto base = access.has_one_base ? node.addresses[access.inputs.front()] : std::nullopt;
    if (access.is_through_texture && access.inputs.size() == 1) {
      const auto textures = node.argument(access.inputs.front()).textures;
      if (textures.contains(0)) base = {textures.at(0).memory.allocation};
    }
    accesses.push_back({access.line, base ? names[base->allocation] : "", access.reads,
                        access.writes, access.size, access_pattern(node.analysis->forms, site)});
  }
  sort(accesses, [](const AccessInfo& a, const AccessInfo& b) {
    const int order = StringRef(a.place).compare_numeric(b.place);
    return order != 0 ? order < 0 : std::tie(a.writes, a.pointer) < std::tie(b.writes, b.pointer);
  });
  return accesses;
}

}  // namespace

WorkAnalysis analyze_work(const protocol::WorkRequest& request) {
  LLVMContext context;
  context.setDiscardValueNames(true);
  Graph graph(context, request.graph, /*find_maps=*/false);
  Node& node = graph.nodes().front();
  WorkAnalysis work{.kind = operation_kind(node.analysis->forms, node.analysis->sites),
                    .operations = node.operations,
                    .bytes_read = traffic_where(node, &Touch::reads),
                    .bytes_written = traffic_where(node, &Touch::writes),
                    .accesses = list_accesses(node, request.allocation_names)};
  count_float_operations(node.analysis->forms, work);
  count_control(node.summary(), work);
  return work;
}

}  // namespace lanewise::fusion
