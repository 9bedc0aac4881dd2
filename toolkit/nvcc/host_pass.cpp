#include "nvcc/host_pass.h"

#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>

#include "nvcc/breakpoint_anchors.h"
#include "nvcc/dropped_errors.h"
#include "nvcc/precompiled_headers.h"
#include "nvcc/registration.h"

namespace lanewise::nvcc {
namespace {

class ObjectAction final : public clang::EmitObjAction {
 public:
  explicit ObjectAction(Pass& pass) : pass_(pass) {}

 private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef file) override {
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    consumers.push_back(pass_.make_dialect());
    consumers.push_back(EmitObjAction::CreateASTConsumer(compiler, file));
    return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
  }

  Pass& pass_;
};

struct Registration : llvm::PassInfoMixin<Registration> {
  llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager&) const {
    note_dropped_errors(module);
    // So that a launch has its own line, and not the kernel's.
    for (llvm::Function& function : module) {
      if (function.getName().contains("__device_stub__")) llvm::stripDebugInfo(function);
    }
    const DeviceCode device = code->get();
    register_device_code(module, device);
    if (debug_directory) add_breakpoint_anchors(module, device.bytes, *debug_directory);
    return llvm::PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }  // NOLINT(readability-identifier-naming)

  std::future<DeviceCode>* code;
  const std::string* debug_directory;  // null without -G
};

}  // namespace

Report compile_for_host(const Source& source, std::future<DeviceCode> device_code,
                        llvm::SmallVectorImpl<char>& object) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::InitializeNativeTargetAsmParser();
  Pass pass(source, with_precompiled_headers(source, source.for_host()));
  clang::CodeGenOptions& options = pass.compiler().getCodeGenOpts();
  // Clang lists the kernels and variables only if it has some file to embed.
  options.CudaGpuBinaryFileName = "/dev/null";
  // So that `lanewise check` can say where memory was allocated and a kernel launched.
  if (options.getDebugInfo() == llvm::codegenoptions::NoDebugInfo) {
    options.setDebugInfo(llvm::codegenoptions::DebugLineTablesOnly);
    options.DwarfVersion = 4;
    options.DebugInfoForProfiling = true;  // for the names of inlined functions
  }
  options.PassBuilderCallbacks.emplace_back([&](llvm::PassBuilder& builder) {
    builder.registerPipelineStartEPCallback(
        [&](llvm::ModulePassManager& passes, llvm::OptimizationLevel) {
          passes.addPass(Registration{.code = &device_code,
                                      .debug_directory = source.command().code.device_debug
                                                             ? &options.DebugCompilationDir
                                                             : nullptr});
        });
  });
  pass.compiler().setOutputStream(std::make_unique<llvm::raw_svector_ostream>(object));
  ObjectAction action(pass);
  return pass.run(action);
}

}  // namespace lanewise::nvcc
