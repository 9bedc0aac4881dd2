#include "nvcc/source.h"

#include <clang/Driver/CreateInvocationFromArgs.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>

#include <clang/Lex/PreprocessorOptions.h>
#include <fmt/ranges.h>
#include <llvm/Support/xxhash.h>
#include <regex>

#include "frontend/clang/instance.h"
#include "frontend/host/libraries.h"
#include "frontend/host/loose_launches.h"
#include "frontend/host/nvcc_dialect.h"
#include "lanewise/error.h"
#include "nvcc/system.h"
#include "support/read_file.h"

namespace lanewise::nvcc {
namespace {

using llvm::StringRef;

// Our headers need C++17, which takes nearly all older code.
std::string standard_option(const Command& command) {
  return fmt::format("-std=gnu++{}", command.standard.starts_with('2') ? command.standard : "17");
}

// Warnings are Clang's, so a build that is clean with GCC must not fail on them.
bool suits_clang(const std::string& option) {
  const StringRef text = option;
  return !text.starts_with("-Werror") && text != "-pedantic-errors" && !text.starts_with("-std=") &&
         !text.starts_with("-flto") && (!text.starts_with("-") || is_host_option(option));
}

// Clang's own headers go before GCC's versions of them.
void add_system_folders(Words& words, const Words& system_folders) {
  Words folders{toolkit_folder() / "include", toolkit_folder() / "include/cccl"};
  const auto end_of_cpp = llvm::find_if(
      system_folders, [](const StringRef folder) { return !folder.contains("/c++"); });
  folders.insert(folders.end(), system_folders.begin(), end_of_cpp);
  folders.push_back(toolkit_folder() / "clang");
  folders.insert(folders.end(), end_of_cpp, system_folders.end());
  for (const std::string& folder : folders) {
    words.insert(words.end(), {"-Xclang", "-internal-isystem", "-Xclang", folder});
  }
  // Or GCC's <limits.h> would not pass on from Clang's to the C library's.
  words.emplace_back("-D_GCC_NEXT_LIMITS_H");
}

Words host_arguments(const Command& command, const Words& system_folders) {
  Words words{"clang++", "-c", "-xcuda", "--cuda-host-only", "--no-offload-new-driver",
              "--offload-arch=sm_80", "-nocudainc", "-nocudalib",
              "--cuda-path=" + toolkit_folder().string(), "-nostdinc", "-Xclang",
              "-target-sdk-version=12.8", "-Qunused-arguments", "-Wno-unknown-warning-option",
              "-Wno-ignored-optimization-argument", standard_option(command),
              // As GCC does in its ISO modes, and where a function forgets to return.
              "-ffp-contract=off", "-fno-strict-return",
              // Clang makes other use of overflow than GCC, with which the programs were tested.
              "-fwrapv", "-include", "lanewise/program_prelude.h"};
  if (command.is_relocatable)
    words.insert(words.end(), {"-Xclang", "-fgpu-rdc", "-D__CUDACC_RDC__"});
  if (command.has_per_thread_streams) words.emplace_back("-fgpu-default-stream=per-thread");
  if (command.code.fast_math) words.emplace_back("-D__USE_FAST_MATH__");
  words.emplace_back("-U__CUDA_ARCH_LIST__");
  words.push_back(fmt::format("-D__CUDA_ARCH_LIST__={}0", fmt::join(command.architectures, "0,")));
  add_system_folders(words, system_folders);
  llvm::append_range(words, common_macros(command));
  llvm::append_range(words, command.preprocessing);
  llvm::copy_if(command.host_options, std::back_inserter(words), suits_clang);
  // GCC's -Wall and -Wextra-semi do not mean these.
  words.insert(words.end(), {"-Wno-missing-braces", "-Wno-c++98-compat-extra-semi"});
  llvm::append_range(words, frontend::lenient_arguments);
  return words;
}

// Some systems have NVIDIA's headers among their own, and those work only with NVIDIA's compiler.
class WithoutNvidia final : public llvm::vfs::ProxyFileSystem {
 public:
  WithoutNvidia() : ProxyFileSystem(llvm::vfs::getRealFileSystem()) {}

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override {
    return ProxyFileSystem::status(visible(path));
  }
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(
      const llvm::Twine& path) override {
    return ProxyFileSystem::openFileForRead(visible(path));
  }

 private:
  static std::string visible(const llvm::Twine& path) {
    return frontend::is_installed_toolkit_header(path.str()) ? "" : path.str();
  }
};

class Files final : public clang::DependencyCollector {
 public:
  explicit Files(bool with_system) : with_system_(with_system) {}

  bool needSystemDependencies() override { return with_system_; }

 private:
  bool with_system_;
};

}  // namespace

Source::Source(const Command& command, const std::string& path, const std::string& output,
               const Words& system_folders)
    : command_(command), path_(path) {
  std::string text = read_file(path);
  frontend::mend_launches(text);
  text_ = llvm::MemoryBuffer::getMemBufferCopy(text, path);

  Words words = host_arguments(command, system_folders);
  words.push_back(path);
  std::string complaints;
  llvm::raw_string_ostream log(complaints);
  clang::DiagnosticOptions defaults;
  defaults.IgnoreWarnings = true;
  host_ = clang::createInvocation(
      llvm::map_to_vector(words, [](const std::string& word) { return word.c_str(); }),
      {.Diags = clang::CompilerInstance::createDiagnostics(
           *llvm::vfs::getRealFileSystem(), defaults,
           new clang::TextDiagnosticPrinter(log, defaults))});
  if (!host_ || !complaints.empty()) {
    throw CompileError("the options for the host compiler do not suit Clang:\n" + complaints);
  }
  std::erase_if(host_->getHeaderSearchOpts().UserEntries, [](const auto& folder) {
    return folder.Group != clang::frontend::System && is_toolkit_headers(folder.Path);
  });
  // Clang puts it in the names of static kernels and variables that are linked with others'.
  host_->getLangOpts().CUID = llvm::utohexstr(llvm::xxh3_64bits(
      fmt::format("{} {} {}", path, output, fmt::join(command.preprocessing, " ")) + text));
  host_->getPreprocessorOpts().addRemappedFile(path, text_.get());
  host_->getPreprocessorOpts().RetainRemappedFileBuffers = true;
}

std::shared_ptr<clang::CompilerInvocation> Source::for_host() const {
  return std::make_shared<clang::CompilerInvocation>(*host_);
}

// The device sees the host's headers, macros and layouts, but has its own rules for code.
std::shared_ptr<clang::CompilerInvocation> Source::for_device(int compute_capability) const {
  const clang::LangOptions& language = host_->getLangOpts();
  const clang::TargetOptions& target = host_->getTargetOpts();
  Words words{standard_option(command_),
              "-w",
              "-aux-triple",
              target.Triple,
              "-aux-target-cpu",
              target.CPU,
              "-cuid=" + language.CUID,
              fmt::format("-ftemplate-depth={}", unsigned{language.InstantiationDepth})};
  for (const std::string& feature : target.FeaturesAsWritten) {
    words.insert(words.end(), {"-aux-target-feature", feature});
  }
  const auto add_if = [&](bool condition, const char* word) {
    if (condition) words.emplace_back(word);
  };
  add_if(command_.is_relocatable, "-fgpu-rdc");
  add_if(command_.code.flush_denormals, "-fdenormal-fp-math-f32=preserve-sign");
  add_if(command_.code.device_debug, "-debug-info-kind=standalone");
  add_if(language.CXXExceptions, "-fcxx-exceptions");
  add_if(language.Exceptions, "-fexceptions");
  add_if(!language.RTTI, "-fno-rtti");
  add_if(!language.CharIsSigned, "-fno-signed-char");
  add_if(language.POSIXThreads, "-pthread");
  auto invocation = frontend::make_device_invocation(path_, words);

  invocation->getHeaderSearchOpts() = host_->getHeaderSearchOpts();
  invocation->getHeaderSearchOpts().Verbose = false;  // CMake reads the host's list of folders
  clang::PreprocessorOptions& preprocessor = invocation->getPreprocessorOpts();
  preprocessor = host_->getPreprocessorOpts();
  preprocessor.addMacroUndef("__CUDA_ARCH__");
  preprocessor.addMacroDef(fmt::format("__CUDA_ARCH__={}0", compute_capability));
  if (command_.specific_architectures.contains(compute_capability)) {
    preprocessor.addMacroDef(fmt::format("__CUDA_ARCH_FEAT_SM{}_ALL", compute_capability));
    preprocessor.addMacroDef(fmt::format("__CUDA_ARCH_SPECIFIC__={}0", compute_capability));
  }
  if (language.OpenMP != 0) preprocessor.addMacroDef("_OPENMP=201511");
  return invocation;
}

Pass::Pass(const Source& source, std::shared_ptr<clang::CompilerInvocation> invocation,
           bool lists_system_files)
    : compiler_(frontend::make_clang(std::move(invocation),
                                     llvm::makeIntrusiveRefCnt<WithoutNvidia>(), llvm::nulls())),
      log_(new frontend::ErrorLog(compiler_->getDiagnosticOpts())),
      files_(std::make_shared<Files>(lists_system_files ||
                                     source.command().dependencies.include_system)) {
  compiler_->getDiagnostics().setClient(log_);
  compiler_->getFrontendOpts().SkipFunctionBodies = true;
  compiler_->getFrontendOpts().DisableFree = true;
  compiler_->addDependencyCollector(files_);
}

std::unique_ptr<clang::ASTConsumer> Pass::make_dialect() {
  return std::make_unique<frontend::NvccDialect>(*compiler_, *log_);
}

Report Pass::run(clang::FrontendAction& action) {
  compiler_->ExecuteAction(action);
  // Precompiled headers come and go, so no build may depend on them.
  Words files = files_->getDependencies();
  const StringRef stem =
      StringRef(compiler_->getPreprocessorOpts().ImplicitPCHInclude).rsplit('.').first;
  std::erase_if(files, [&](StringRef file) { return file.rsplit('.').first == stem; });
  // Clang's messages name its own option.
  static const std::regex clangs_option("-fgpu-rdc");
  return {std::regex_replace(log_->shown_text(), clangs_option, "-rdc=true"),
          !log_->shown_errors().empty(), std::move(files)};
}

Words common_macros(const Command& command) {
  Words words{"-D__NVCC__=1", "-D__LANEWISE__=1", "-D__CUDACC_VER_MAJOR__=13",
              "-D__CUDACC_VER_MINOR__=0", "-D__CUDACC_VER_BUILD__=0"};
  if (command.has_per_thread_streams) words.emplace_back("-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1");
  return words;
}

}  // namespace lanewise::nvcc
