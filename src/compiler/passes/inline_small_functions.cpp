#include "passes/inline_small_functions.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>

#include "passes/pipeline.h"

namespace lanewise::passes {
namespace {

using namespace llvm;

// In unoptimised instructions, counting the callees that will be inlined.
constexpr std::size_t max_inlined_size = 2000;

void mark_small_functions(Module& module) {
  CallGraph graph(module);
  DenseMap<const Function*, std::size_t> inlined_sizes;
  for (auto component = scc_begin(&graph); !component.isAtEnd(); ++component) {
    const CallGraphNode* node = component->front();
    Function* function = node->getFunction();
    if (!function || !function->hasLocalLinkage() || component.hasCycle() ||
        function->hasFnAttribute(Attribute::NoInline)) {
      continue;
    }
    std::size_t size = function->getInstructionCount();
    for (const auto& call : *node) size += inlined_sizes.lookup(call.second->getFunction());
    if (size <= max_inlined_size) function->addFnAttr(Attribute::AlwaysInline);
    if (function->hasFnAttribute(Attribute::AlwaysInline)) inlined_sizes[function] = size;
  }
}

// __restrict__ speaks of one thread. To LLVM it also says that a barrier or a fence, behind which
// other threads write, leaves the memory alone.
void confine_restrict(Function& function) {
  for (Instruction& instruction : instructions(function)) {
    if (isa<CallInst>(instruction) && !isa<MemIntrinsic>(instruction)) {
      instruction.setMetadata(LLVMContext::MD_noalias, nullptr);
    }
  }
  if (!function.hasLocalLinkage()) return;
  for (Argument& parameter : function.args()) parameter.removeAttr(Attribute::NoAlias);
}

}  // namespace

void inline_small_functions(Module& module) {
  mark_small_functions(module);
  run_pipeline(module,
               "keep-bad-accesses,function(sroa),always-inline,globaldce,"
               "keep-bad-accesses,function(sroa)");
  for (Function& function : module) confine_restrict(function);
}

}  // namespace lanewise::passes
