#include "frontend/host/detect.h"

#include <clang/Lex/Preprocessor.h>

#include "frontend/host/leniency.h"
#include "frontend/host/spaces.h"

namespace lanewise::frontend {
namespace {

using namespace clang;

class MissingHeaders final : public PPCallbacks {
 public:
  explicit MissingHeaders(bool& has_any) : has_any_(has_any) {}

  bool FileNotFound(llvm::StringRef) override {
    has_any_ = true;
    return false;
  }

 private:
  bool& has_any_;
};

class HostCodeSkipper final : public ASTConsumer {
 public:
  HostCodeSkipper(CompilerInstance& compiler, bool& is_needed)
      : compiler_(compiler), is_needed_(is_needed) {
    compiler.getPreprocessor().addPPCallbacks(std::make_unique<MissingHeaders>(is_needed));
  }

  bool shouldSkipFunctionBody(Decl* declaration) override {
    const FunctionDecl* function = declaration->getAsFunction();
    if (!function) return false;
    const bool is_host = !may_run_on_device(*function);
    if ((is_host || (is_kernel(*function) && function->isTemplated())) &&
        !is_embedded(*declaration)) {
      (is_host ? has_host_function_ : has_kernel_template_) = true;
    }
    is_needed_ |= is_host && find_separated_declaration(*function);
    return is_host;
  }

  bool HandleTopLevelDecl(DeclGroupRef) override {
    is_needed_ |= has_host_function_ &&
                  (has_kernel_template_ || compiler_.getDiagnostics().hasErrorOccurred());
    return !is_needed_;
  }

 private:
  CompilerInstance& compiler_;
  bool& is_needed_;
  bool has_host_function_ = false;
  bool has_kernel_template_ = false;
};

}  // namespace

std::unique_ptr<ASTConsumer> skip_host_code(CompilerInstance& compiler, bool& is_needed) {
  return std::make_unique<HostCodeSkipper>(compiler, is_needed);
}

}  // namespace lanewise::frontend
