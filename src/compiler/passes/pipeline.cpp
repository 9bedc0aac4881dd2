#include "passes/pipeline.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Passes/PassBuilder.h>

#include <array>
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

using enum OptimizationLevel;

// The vectoriser needs this much to see which values are the same in all threads, and which
// loops wait at one address.
constexpr std::string_view least_passes =
    "early-cse,simplifycfg,combine,loop-mssa(licm<allowspeculation>)";
constexpr std::string_view hoisting = "loop-mssa(loop-rotate,licm<allowspeculation>),simplifycfg";
constexpr std::string_view short_unrolling =
    "loop-unroll<O2;no-partial;no-peeling;no-runtime;no-upperbound;full-unroll-max=8>,"
    "sroa<modify-cfg>";
constexpr std::string_view tidying = "gvn<no-pre;no-load-pre>,combine,simplifycfg,adce";

}  // namespace

void run_pipeline(llvm::Module& module, std::string_view passes, llvm::TargetMachine* machine) {
  Analyses analyses(module, machine);
  analyses.parse<llvm::ModulePassManager>(passes).run(module, analyses.modules);
}

void run_pipeline(llvm::Function& function, std::string_view passes, llvm::TargetMachine* machine) {
  Analyses analyses(*function.getParent(), machine);
  analyses.parse<llvm::FunctionPassManager>(passes).run(function, analyses.functions);
}

std::string thread_passes_at(OptimizationLevel level) {
  switch (level) {
    case o0:
      return std::string(least_passes);
    case o1:
      return fmt::format("{},{}", least_passes, hoisting);
    case o2:
      return fmt::format("{},{},{},{}", least_passes, hoisting, short_unrolling, tidying);
    case size:
      return fmt::format("{},{}", least_passes, tidying);
    default:
      return std::string(thread_passes);
  }
}

std::string_view standard_passes_at(OptimizationLevel level) {
  constexpr std::array passes{"default<O0>,globaldce", "default<O1>", "default<O2>", "default<O3>",
                              "default<Os>"};
  return passes.at(static_cast<std::size_t>(level));
}

llvm::CodeGenOptLevel code_generation_at(OptimizationLevel level) {
  if (level == o0) return llvm::CodeGenOptLevel::None;
  return level == o1 ? llvm::CodeGenOptLevel::Less : llvm::CodeGenOptLevel::Default;
}

CodeChoices choices_at(OptimizationLevel level, CodeChoices asked) {
  if (level == o2 || level == o3) return asked;
  asked.unroll = asked.unroll.value_or(1);
  asked.speculation = asked.speculation.value_or(false);
  asked.coarsening = asked.coarsening.value_or(1);
  return asked;
}

}  // namespace lanewise::passes
