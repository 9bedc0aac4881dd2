#include "nvcc/device_pass.h"

#include <clang/Frontend/FrontendActions.h>
#include <clang/Lex/Preprocessor.h>

#include "frontend/finish.h"
#include "frontend/generate_unit.h"
#include "frontend/stored_unit.h"
#include "frontend/undefined_symbols.h"
#include "lanewise/error.h"
#include "nvcc/precompiled_headers.h"
#include "nvcc/system.h"
#include "protocol/embedded.h"

namespace lanewise::nvcc {
namespace {

// Who reads the value of __CUDA_ARCH__. Our own headers do so only for speed, and CCCL's code for
// one GPU also serves the later ones.
struct Readers {
  bool user = false;
  bool cccl = false;
};

class ReaderWatch final : public clang::PPCallbacks {
 public:
  ReaderWatch(const clang::SourceManager& sources, Readers& readers)
      : sources_(sources), readers_(readers) {}

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition&, clang::SourceRange,
                    const clang::MacroArgs*) override {
    if (!name.getIdentifierInfo()->isStr("__CUDA_ARCH__")) return;
    const llvm::StringRef file = sources_.getFilename(sources_.getExpansionLoc(name.getLocation()));
    readers_.user |= !file.starts_with(toolkit_folder().native());
    readers_.cccl |= file.contains("/cccl/");
  }

 private:
  const clang::SourceManager& sources_;
  Readers& readers_;
};

// Gathers the text of the source's own tokens.
struct SpellAction final : clang::PreprocessorFrontendAction {
  void ExecuteAction() override {
    clang::Preprocessor& preprocessor = getCompilerInstance().getPreprocessor();
    const clang::SourceManager& sources = preprocessor.getSourceManager();
    preprocessor.IgnorePragmas();
    preprocessor.EnterMainSourceFile();
    clang::Token token{};
    for (preprocessor.Lex(token); token.isNot(clang::tok::eof); preprocessor.Lex(token)) {
      const llvm::StringRef file =
          sources.getFilename(sources.getExpansionLoc(token.getLocation()));
      if (file.starts_with(toolkit_folder().native()) || token.isAnnotation()) continue;
      text.append(preprocessor.getSpelling(token)).push_back(' ');
    }
  }

  std::string text;
};

std::string spell(const Source& source, int capability) {
  SpellAction action;
  const Report report = Pass(source, source.for_device(capability)).run(action);
  return report.diagnostics + action.text;
}

class DeviceCompiler {
 public:
  explicit DeviceCompiler(const Source& source) : source_(source), command_(source.command()) {}

  Report run(const std::function<void(DeviceCode)>& publish) {
    int first = first_architecture(command_);
    Report report = compile(first);
    const int next = command_.names_only_newer ? *std::next(command_.architectures.begin()) : 0;
    if (report.has_errors && next != 0 && readers_.user) {
      images_.clear();
      report = compile(first = next);
    }
    if (report.has_errors) {
      publish({});
      return report;
    }
    add_other_architectures(first);
    // The code that was asked for may be all that the source has, so the CPU runs it too. But for
    // those GPUs CCCL uses instructions that the CPU lacks.
    if (images_.contains(next) && !images_.at(next).is_error && (first == next || !readers_.cccl)) {
      images_.erase(cpu_capability);
    }
    protocol::EmbeddedCode embedded{command_.is_relocatable};
    for (const auto& [capability, image] : images_) {
      embedded.images.push_back(
          {static_cast<std::uint32_t>(capability), image.is_error, image.bytes});
      if (image.is_error) report.diagnostics += describe_gap(capability, image.bytes);
    }
    code_.bytes = embedded.encode();
    publish(std::move(code_));
    report.files = std::move(files_);
    if (!command_.is_relocatable) check_whole(report);
    return report;
  }

 private:
  struct Image {
    bool is_error;
    std::string bytes;
  };

  Report compile(int capability) {
    Pass pass(source_, with_precompiled_headers(source_, source_.for_device(capability)));
    clang::CompilerInstance& compiler = pass.compiler();
    frontend::TranslationUnit unit;
    frontend::ConsumerAction action([&] {
      compiler.getPreprocessor().addPPCallbacks(
          std::make_unique<ReaderWatch>(compiler.getSourceManager(), readers_));
      return frontend::generate_unit(compiler, {}, context_, unit, pass.make_dialect());
    });
    Report report = pass.run(action);
    llvm::append_range(files_, report.files);
    report.has_errors |= !unit.module;
    images_[capability] = {
        report.has_errors,
        report.has_errors
            ? report.diagnostics
            : frontend::store_unit(unit, command_.code, source_.path(),
                                   source_.for_host()->getCodeGenOpts().DebugCompilationDir)};
    if (!report.has_errors && !first_.module) {
      if (command_.is_relocatable) list_symbols(*unit.module);
      first_ = std::move(unit);
    }
    return report;
  }

  void add_other_architectures(int first) {
    std::string previous;
    for (const int capability : command_.architectures) {
      if (images_.contains(capability)) continue;
      if (capability < first) {
        if (command_.names_only_newer) continue;
        if (readers_.cccl ||
            (readers_.user && spell(source_, capability) != spell(source_, first))) {
          compile(capability);
        }
      } else if (readers_.user) {
        if (previous.empty()) previous = spell(source_, first);
        const std::string text = spell(source_, capability);
        if (std::exchange(previous, text) != text) compile(capability);
      }
    }
  }

  void list_symbols(const llvm::Module& module) {
    for (const llvm::GlobalObject& global : module.global_objects()) {
      const llvm::StringRef name = global.getName();
      if (global.hasLocalLinkage() || global.hasLinkOnceLinkage() || name.starts_with("llvm.") ||
          name.starts_with("__") || name.starts_with("_Z17__lanewise") ||
          llvm::is_contained({"threadIdx", "blockIdx", "blockDim", "gridDim"}, name) ||
          frontend::back_ends_define(global)) {
        continue;
      }
      (global.isDeclaration() ? code_.undefined : code_.defined).insert(name.str());
    }
  }

  // A program does this again when it runs, but errors belong to the build.
  void check_whole(Report& report) try {
    frontend::settle(first_, command_.code, {.sources = {{"<program>", ""}}, .directory = "."});
  } catch (const CompileError& error) {
    report.diagnostics += error.what();
    if (!report.diagnostics.ends_with('\n')) report.diagnostics += '\n';
    report.has_errors = true;
  }

  std::string describe_gap(int capability, llvm::StringRef errors) const {
    return fmt::format(
        "{}: warning: its kernels will not run on a GPU that takes the code for sm_{}, which does "
        "not compile: {}\n",
        source_.path(), capability,
        errors.substr(errors.find("error: ")).split('\n').first.split(' ').second.str());
  }

  const Source& source_;
  const Command& command_;
  llvm::LLVMContext context_;
  Readers readers_;
  std::map<int, Image> images_;
  frontend::TranslationUnit first_;
  DeviceCode code_;
  Words files_;
};

}  // namespace

int first_architecture(const Command& command) {
  return *std::prev(command.architectures.upper_bound(cpu_capability));
}

Report compile_for_device(const Source& source, const std::function<void(DeviceCode)>& publish) {
  // Its process ends soon, and Clang was told to leave its memory, which refers to the context.
  return (new DeviceCompiler(source))->run(publish);
}

}  // namespace lanewise::nvcc
