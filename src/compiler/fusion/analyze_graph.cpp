#include "fusion/analyze_graph.h"

#include "analysis/classify.h"
#include "fusion/model/cost.h"

namespace lanewise::fusion {
namespace {

using namespace llvm;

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

std::vector<protocol::NodeAnalysis> analyze_graph(const protocol::AnalysisRequest& request) {
  LLVMContext context;
  context.setDiscardValueNames(true);
  Graph graph(context, request.graph, /*find_maps=*/false);
  std::vector<protocol::NodeAnalysis> all;
  for (Node& node : graph.nodes()) all.push_back(describe(node));
  return all;
}

}  // namespace lanewise::fusion
