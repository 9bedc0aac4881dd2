#include "passes/keep_endless_loops.h"

#include <llvm/IR/InlineAsm.h>

namespace lanewise::passes {
namespace {

using namespace llvm;

void keep(const Loop& loop) {
  BasicBlock* header = loop.getHeader();
  header->getParent()->removeFnAttr(Attribute::MustProgress);
  loop.setLoopID(nullptr);
  // Fusion would drop a launch that seems to do nothing.
  IRBuilder<> builder(header, header->getFirstInsertionPt());
  builder.CreateCall(InlineAsm::get(FunctionType::get(builder.getVoidTy(), false), "", "~{memory}",
                                    /*hasSideEffects=*/true));
}

}  // namespace

void keep_endless_loops(Module& module) {
  for (Function& function : module) {
    if (function.size() < 2) continue;
    const LoopInfo loops{DominatorTree(function)};
    for (const Loop* loop : loops) {
      if (loop->hasNoExitBlocks()) keep(*loop);
    }
  }
}

}  // namespace lanewise::passes
