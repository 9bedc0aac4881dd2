#include "fusion/analyze.h"

#include "analysis/classify.h"
#include "analysis/loop_analyses.h"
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

void count_float_operations(const analysis::LaunchForms& launch, WorkAnalysis& work) {
  analysis::LoopAnalyses analyses{launch.kernel().function};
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
      } else if (const unsigned tests = analyses.evolution.getSmallConstantTripCount(
                     analyses.loops.getLoopFor(loop->getHeader()))) {
        // A variable that is halved, as in a reduction, has no affine count. The test is at the
        // top.
        all *= (tests - 1.0) / analysis::usual_trips;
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
  const analysis::Shapes shapes = block_shapes(kernel);
  for (const BasicBlock* block : kernel.blocks) {
    work.barriers +=
        count_if(*block, [](const Instruction& each) { return ir::has(each, ir::block_barrier); });
    if (succ_size(block) < 2) continue;
    ++work.branches;
    work.divergent_branches += shapes.flow().step_of(block).diverges;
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

std::vector<protocol::PointerUse> describe_pointers(const Node& node) {
  std::map<unsigned, protocol::PointerUse> by_input;
  for (const Touch& touch : node.touches) {
    const Input& input = node.code->inputs[touch.input];
    const AccessPattern pattern = access_pattern(node.analysis->forms, *touch.site);
    const ByteRange none{touch.range.allocation};
    protocol::PointerUse& use =
        by_input.try_emplace(touch.input, input.place, input.variable, none, none, pattern)
            .first->second;
    use.pattern = analysis::combine(use.pattern, pattern);
    if (touch.reads) use.read = hull(use.read, touch.range);
    if (touch.writes) use.written = hull(use.written, touch.range);
  }
  const auto uses = make_second_range(by_input);
  return {uses.begin(), uses.end()};
}

protocol::NodeAnalysis describe(Node& node) {
  protocol::NodeAnalysis result{.operations = node.operations, .bytes = traffic(touches_of(&node))};
  protocol::Footprint& footprint = result.footprint;
  for (const Touch& touch : node.touches) {
    if (touch.reads) footprint.reads.push_back(touch.range);
    if (touch.writes) footprint.writes.push_back(touch.range);
  }
  footprint = {merged(footprint.reads), merged(footprint.writes), node.reads_anywhere,
               node.writes_anywhere};
  if (!node.code) return result;

  result.kind = operation_kind(node.analysis->forms, node.analysis->sites);
  for (const auto [index, site] : enumerate(node.analysis->sites)) {
    const AccessPattern pattern = access_pattern(node.analysis->forms, site);
    result.pattern = index == 0 ? pattern : analysis::combine(result.pattern, pattern);
  }
  if (!node.is_transfer) result.pointers = describe_pointers(node);
  return result;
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

std::vector<protocol::NodeAnalysis> analyze_graph(const protocol::AnalysisRequest& request) {
  LLVMContext context;
  context.setDiscardValueNames(true);
  Graph graph(context, request.graph, /*find_maps=*/false);
  std::vector<protocol::NodeAnalysis> all;
  for (Node& node : graph.nodes()) all.push_back(describe(node));
  return all;
}

}  // namespace lanewise::fusion
