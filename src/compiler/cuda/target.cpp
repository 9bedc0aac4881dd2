#include "cuda/target.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

#include "cuda/ptx_version.h"
#include "cuda/workarounds/mend_ptx.h"
#include "lanewise/error.h"

namespace lanewise::cuda {
namespace {

using namespace llvm;

constexpr const char* triple = "nvptx64-nvidia-cuda";
constexpr int oldest_capability = 50;

const Target& nvptx() {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  std::string error;
  const Target* target = TargetRegistry::lookupTarget(Triple(triple), error);
  if (!target) throw InternalError(error);
  return *target;
}

std::string architecture(const Target& target, int compute_capability) {
  const std::unique_ptr<MCSubtargetInfo> known(
      target.createMCSubtargetInfo(Triple(triple), "", ""));
  for (int capability = compute_capability; capability >= oldest_capability; --capability) {
    std::string name = fmt::format("sm_{}", capability);
    if (known->isCPUStringValid(name)) return name;
  }
  throw CompileError(fmt::format("sm_{} is too old to be supported", compute_capability));
}

// CUDA 11.8's, if that will do. Left empty, LLVM takes the architecture's first version.
const char* ptx_version(int compute_capability, bool has_large_parameters) {
  if (compute_capability >= 100) return "";
  return has_large_parameters ? "+ptx81" : "+ptx78";
}

std::unique_ptr<TargetMachine> create_machine(int compute_capability, bool has_large_parameters) {
  const Target& target = nvptx();
  TargetOptions options;
  options.AllowFPOpFusion = FPOpFusion::Strict;  // the front end has formed every FMA
  const ScopedOption short_shared_addresses("nvptx-short-ptr", "true");
  return std::unique_ptr<TargetMachine>(
      target.createTargetMachine(Triple(triple), architecture(target, compute_capability),
                                 ptx_version(compute_capability, has_large_parameters), options,
                                 std::nullopt, std::nullopt, CodeGenOptLevel::Aggressive));
}

void collect_error(const DiagnosticInfo* diagnostic, void* errors) {
  if (diagnostic->getSeverity() != DS_Error) return;
  raw_string_ostream stream(*static_cast<std::string*>(errors));
  DiagnosticPrinterRawOStream printer(stream);
  diagnostic->print(printer);
}

}  // namespace

TargetMachine& target_machine(int compute_capability, bool has_large_parameters) {
  thread_local std::map<std::pair<int, bool>, std::unique_ptr<TargetMachine>> machines;
  auto& machine = machines[{compute_capability, has_large_parameters}];
  if (!machine) machine = create_machine(compute_capability, has_large_parameters);
  return *machine;
}

std::string emit_ptx(Module& module, TargetMachine& machine) {
  std::string errors;
  module.getContext().setDiagnosticHandlerCallBack(collect_error, &errors);
  TargetLibraryInfoImpl no_library(module.getTargetTriple());
  no_library.disableAllFunctions();
  const ScopedOption addresses_in_one_instruction("nvptx-mad-wide-opt", "true");
  SmallString<0> ptx;
  raw_svector_ostream stream(ptx);
  {
    // The printer writes its last bytes when it is destroyed.
    legacy::PassManager passes;
    passes.add(new TargetLibraryInfoWrapperPass(no_library));
    machine.addPassesToEmitFile(passes, stream, nullptr, CodeGenFileType::AssemblyFile);
    passes.run(module);
  }
  module.getContext().setDiagnosticHandlerCallBack(nullptr);
  if (!errors.empty()) throw CompileError(errors);
  return declare_needs(mend_ptx(ptx));
}

}  // namespace lanewise::cuda
