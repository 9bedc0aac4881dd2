// lanewise-opt: runs the compiler's passes and analyses alone, for their tests and for debugging.

#include <fmt/format.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/SourceMgr.h>

#include "analysis/parameters.h"
#include "analysis/waits.h"
#include "cpu/generate.h"
#include "cpu/vectorize/warps/insert_cuts.h"
#include "cuda/generate.h"
#include "frontend/finish.h"
#include "lanewise/error.h"
#include "passes/pipeline.h"
#include "widen/lane_ops.h"
#include "widen/lockstep.h"
#include "widen/normalize.h"
#include "widen/warp_ops.h"

namespace lanewise {
namespace {

using namespace llvm;

// Prints each instruction for which `describe` has words.
void annotate(Function& kernel, function_ref<std::string(const Instruction&)> describe) {
  for (const Instruction& instruction : instructions(kernel)) {
    const std::string words = describe(instruction);
    if (!words.empty()) outs() << instruction << "  ; " << words << "\n";
  }
}

void print_uniformity(Function& kernel) {
  const analysis::Shapes shapes = widen::block_shapes(kernel);
  annotate(kernel, [&](const Instruction& value) {
    return value.getType()->isVoidTy()      ? ""
           : shapes.of(&value).is_uniform() ? "uniform"
                                            : "varying";
  });
}

std::string describe_traits(unsigned traits) {
  constexpr std::array names{
      "special_register", "lane_register", "thread_place",     "block_place", "cluster",
      "block_barrier",    "other_barrier", "warp_exchange",    "takes_mask",  "warp_wide",
      "block_fence",      "fence",         "sleeps",           "observes",    "exits",
      "returns",          "addresses",     "plain_arithmetic", "branches_out"};
  static_assert(ir::branches_out == 1 << (names.size() - 1));
  std::string words;
  for (const auto [bit, name] : enumerate(names)) {
    if (traits >> bit & 1) words += fmt::format("{}{}", words.empty() ? "" : " ", name);
  }
  return words;
}

void print_traits(Function& kernel) {
  annotate(kernel, [](const Instruction& call) { return describe_traits(ir::traits_of(call)); });
}

void print_parameters(const Function& kernel) {
  Signature signature;
  for (const llvm::Argument& parameter : kernel.args()) {
    if (signature.parameters.emplace_back(); parameter.getType()->isPointerTy()) {
      signature.parameters.back().type.kind = Type::Kind::pointer;
    }
  }
  analysis::find_written_parameters(kernel, signature);
  for (const auto [parameter, field] : zip(kernel.args(), signature.parameters)) {
    const char* use = analysis::is_only_loaded(parameter) ? "loaded" : "read";
    outs() << parameter.getName() << ": "
           << (!field.is_written   ? "unknown"
               : *field.is_written ? "written"
                                   : use)
           << "\n";
  }
}

void print_waits(Function& kernel) {
  const DominatorTree dominators(kernel);
  const LoopInfo loops(dominators);
  for (const Loop* loop : loops.getLoopsInPreorder()) {
    const analysis::Wait wait = analysis::find_wait(*loop, dominators);
    outs() << loop->getHeader()->getName() << ": "
           << (wait.is_futile ? "futile"
               : wait.polls   ? "polls"
               : wait         ? "may wait"
                              : "ends")
           << "\n";
  }
}

// For the analyses, and the parts of larger passes that are worth testing alone.
ir::Stage parts(const passes::PreparedKernel& prepared) {
  return {
      "parts",
      {{"normalize", [&] { widen::normalize(*prepared.kernel); }},
       {"mark-lockstep", [&] { widen::mark_lockstep(*prepared.kernel, prepared.specialization); }},
       {"insert-cuts",
        [&] {
          const Dim3& block = prepared.specialization.block;
          cpu::insert_cuts(*prepared.kernel, cpu::find_cooperation(*prepared.kernel, block), block);
        }},
       {"print-waits", [&] { print_waits(*prepared.kernel); }},
       {"lower-warp-ops", [&] { widen::lower_warp_ops(*prepared.kernel); }},
       {"print-uniformity", [&] { print_uniformity(*prepared.kernel); }},
       {"print-traits", [&] { print_traits(*prepared.kernel); }},
       {"print-parameters", [&] { print_parameters(*prepared.kernel); }},
       {"print-block-wait",
        [&] { outs() << "waits: " << analysis::find_block_wait(*prepared.module) << ".\n"; }}}};
}

int run(int count, char** words) {
  cl::opt<std::string> input(cl::Positional, cl::desc("<IR, whose first function is the kernel>"),
                             cl::init("-"));
  cl::list<std::string> names("run", cl::CommaSeparated, cl::desc("Passes, ours or LLVM's"));
  cl::opt<std::string> level("x86", cl::desc("The CPU's level"), cl::init("x86-64-v3"));
  cl::opt<int> capability("sm", cl::desc("Take the passes for this GPU instead, such as 90"));
  cl::opt<int> threads("block", cl::desc("Threads in a block"), cl::init(32));
  cl::opt<bool> lists("list", cl::desc("List our passes, in the order in which they run"));
  cl::ParseCommandLineOptions(count, words);

  LLVMContext context;
  SMDiagnostic problem;
  const protocol::Variant variant{.specialization = {.block = threads.getValue()}};
  passes::PreparedKernel prepared{.module = lists ? std::make_unique<Module>("", context)
                                                  : parseIRFile(input, problem, context),
                                  .specialization = variant.specialization};
  if (!prepared.module)
    throw UsageError(fmt::format("line {}: {}", problem.getLineNo(), problem.getMessage().str()));
  for (Function& function : reverse(*prepared.module)) {
    if (!function.isDeclaration()) prepared.kernel = &function;
  }
  if (!prepared.kernel && !lists) throw UsageError("there is no function");

  const frontend::Options options;
  const protocol::CpuRequest for_cpu{.variant = variant,
                                     .target = {.level = level, .has_fma = level != "x86-64"}};
  const protocol::GpuRequest for_gpu{.variant = variant, .compute_capability = capability};
  protocol::CpuBinary image;
  protocol::GpuBinary ptx;
  ir::Stages all = frontend::stages(*prepared.module, options);
  const ir::Stages device = capability ? cuda::stages(context, for_gpu, prepared, ptx)
                                       : cpu::stages(context, for_cpu, prepared, image);
  // The first stage would load a kernel from a program.
  append_range(all, drop_begin(device));
  all.push_back(parts(prepared));
  StringMap<std::function<void()>> by_name;
  for (const ir::Stage& stage : all) {
    for (const ir::Pass& pass : stage.passes) {
      if (lists) fmt::print("{:<14}{}\n", stage.name, pass.name);
      by_name[pass.name] = pass.run;
    }
  }
  for (const std::string& name : names) {
    by_name.contains(name) ? by_name[name]() : passes::run_pipeline(*prepared.module, name);
  }
  if (!lists && (names.empty() || !names[names.size() - 1].starts_with("print-")))
    outs() << *prepared.module;
  return 0;
}

}  // namespace
}  // namespace lanewise

int main(int count, char** words) try {
  return lanewise::run(count, words);
} catch (const std::exception& error) {
  llvm::errs() << "lanewise-opt: " << error.what() << "\n";
  return 1;
}
