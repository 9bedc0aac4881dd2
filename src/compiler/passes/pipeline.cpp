#include "passes/pipeline.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Passes/PassBuilder.h>

#include "lanewise/error.h"
#include "passes/combine.h"
#include "passes/keep_bad_accesses.h"

namespace lanewise::passes {
namespace {

struct Analyses {
  Analyses(const llvm::Module& module, llvm::TargetMachine* machine)
      : library(module.getTargetTriple()), builder(machine) {
    library.disableAllFunctions();
    functions.registerPass([this] { return llvm::TargetLibraryAnalysis(library); });
    builder.registerPipelineParsingCallback(
        [](llvm::StringRef name, llvm::ModulePassManager& passes, auto) {
          if (name != "keep-bad-accesses") return false;
          passes.addPass(KeepBadAccesses());
          return true;
        });
    builder.registerPipelineParsingCallback(
        [](llvm::StringRef name, llvm::FunctionPassManager& passes, auto) {
          if (name != "combine") return false;
          passes.addPass(Combine());
          return true;
        });
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(call_graph);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, call_graph, modules);
  }

  template <class PassManager>
  PassManager parse(std::string_view passes) {
    PassManager manager;
    if (llvm::Error error = builder.parsePassPipeline(manager, passes)) {
      throw InternalError(llvm::toString(std::move(error)));
    }
    return manager;
  }

  llvm::TargetLibraryInfoImpl library;
  llvm::PassBuilder builder;
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager call_graph;
  llvm::ModuleAnalysisManager modules;
};

}  // namespace

void run_pipeline(llvm::Module& module, std::string_view passes, llvm::TargetMachine* machine) {
  Analyses analyses(module, machine);
  analyses.parse<llvm::ModulePassManager>(passes).run(module, analyses.modules);
}

void run_pipeline(llvm::Function& function, std::string_view passes, llvm::TargetMachine* machine) {
  Analyses analyses(*function.getParent(), machine);
  analyses.parse<llvm::FunctionPassManager>(passes).run(function, analyses.functions);
}

}  // namespace lanewise::passes
