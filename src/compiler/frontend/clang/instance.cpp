#include "frontend/clang/instance.h"

#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <fmt/format.h>

#include "lanewise/error.h"

namespace lanewise::frontend {
namespace {

constexpr std::array device_arguments{
    "-triple=nvptx64-nvidia-cuda", "-xcuda", "-fcuda-is-device", "-target-cpu", "sm_80",
    "-target-feature", "+ptx80", "-target-sdk-version=12.8", "-fgnuc-version=4.2.1",
    "-nostdsysteminc", "-nobuiltininc", "-fno-threadsafe-statics", "-fno-aligned-allocation",
    // No pass runs here. The level only makes Clang describe lifetimes and value ranges.
    "-O2", "-discard-value-names", "-debug-info-kind=line-tables-only", "-fdebug-compilation-dir=.",
    // Kernels pun types, shuffle uninitialised values and overflow casts, and nvcc lets them.
    "-relaxed-aliasing", "-no-enable-noundef-analysis", "-fno-strict-return",
    "-fno-strict-float-cast-overflow",
    // Every operation rounds to its own type. Contraction is only marked, for form_fmas.
    "-ffloat16-excess-precision=none", "-fbfloat16-excess-precision=none",
    "-ffp-contract=fast-honor-pragmas",
    // Complex arithmetic must not call the host's run-time library.
    "-complex-range=improved", "-ferror-limit", "20"};

}  // namespace

std::shared_ptr<clang::CompilerInvocation> make_device_invocation(
    const std::string& path, const std::vector<std::string>& arguments) {
  std::vector<const char*> command(device_arguments.begin(), device_arguments.end());
  command.insert(command.end(), lenient_arguments.begin(), lenient_arguments.end());
  for (const std::string& word : arguments) command.push_back(word.c_str());

  auto invocation = std::make_shared<clang::CompilerInvocation>();
  clang::DiagnosticOptions defaults;
  const auto diagnostics = clang::CompilerInstance::createDiagnostics(
      *llvm::vfs::getRealFileSystem(), defaults,
      new clang::TextDiagnosticPrinter(llvm::errs(), defaults));
  if (!clang::CompilerInvocation::CreateFromArgs(*invocation, command, *diagnostics)) {
    throw InternalError("Clang rejects its arguments");
  }
  invocation->getFrontendOpts().Inputs = {{path, clang::InputKind(clang::Language::CUDA)}};
  return invocation;
}

std::unique_ptr<clang::CompilerInstance> make_clang(
    const std::string& path, int standard, const std::vector<std::string>& arguments,
    llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> files, llvm::raw_ostream& log,
    CLibrary library) {
  std::vector<std::string> words = arguments;
  words.insert(words.end(), {"-fno-rtti", fmt::format("-std=gnu++{}", standard)});
  const char* c_headers = library == CLibrary::system ? "include/hosted" : "include/freestanding";
  for (const char* folder : {"include", c_headers, "libc++", "clang", "cccl"}) {
    words.insert(words.end(), {"-isystem", fmt::format("{}{}", embedded_root, folder)});
  }
  return make_clang(make_device_invocation(path, words), std::move(files), log);
}

std::unique_ptr<clang::CompilerInstance> make_clang(
    std::shared_ptr<clang::CompilerInvocation> invocation,
    llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> files, llvm::raw_ostream& log) {
  auto compiler = std::make_unique<clang::CompilerInstance>(std::move(invocation));
  compiler->setVirtualFileSystem(std::move(files));
  compiler->createDiagnostics(new clang::TextDiagnosticPrinter(log, compiler->getDiagnosticOpts()));
  compiler->setVerboseOutputStream(std::make_unique<llvm::raw_null_ostream>());
  return compiler;
}

}  // namespace lanewise::frontend
