#include "passes/inline_calls.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>

#include "passes/pipeline.h"
#include "passes/prepare_for_stepping.h"
#include "passes/split_chosen_copies.h"

namespace lanewise::passes {
namespace {

using namespace llvm;

SmallPtrSet<const Function*, 4> recursive_functions(Function& kernel) {
  SmallPtrSet<const Function*, 4> recursive;
  CallGraph graph(*kernel.getParent());
  for (auto component = scc_begin(graph[&kernel]); !component.isAtEnd(); ++component) {
    if (!component.hasCycle()) continue;
    for (const CallGraphNode* node : *component) recursive.insert(node->getFunction());
  }
  return recursive;
}

void force_inlining(Function& function) {
  function.removeFnAttr(Attribute::NoInline);
  function.addFnAttr(Attribute::AlwaysInline);
  for (User* user : function.users()) {
    if (auto* call = dyn_cast<CallInst>(user)) call->removeFnAttr(Attribute::NoInline);
  }
}

}  // namespace

void inline_calls(Function& kernel, bool honor_noinline) {
  const auto recursive = recursive_functions(kernel);
  for (Function& function : *kernel.getParent()) {
    if (function.isDeclaration()) continue;
    function.removeFnAttr(Attribute::OptimizeNone);
    function.removeFnAttr(Attribute::AlwaysInline);
    function.setComdat(nullptr);
    if (&function == &kernel) continue;
    function.setLinkage(GlobalValue::InternalLinkage);
    const bool stays = recursive.contains(&function) || is_stepped(function) ||
                       (honor_noinline && function.hasFnAttribute(Attribute::NoInline));
    if (!stays) force_inlining(function);
  }
  Module& module = *kernel.getParent();
  run_pipeline(module, "always-inline,globaldce,keep-bad-accesses,function(sroa<modify-cfg>)");
  if (count_if(module, split_chosen_copies) != 0)
    run_pipeline(module, "keep-bad-accesses,function(sroa<modify-cfg>)");
}

}  // namespace lanewise::passes
