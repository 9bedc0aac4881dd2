#pragma once

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>

#include "frontend/translation_unit.h"

namespace lanewise::frontend {

// See __managed__ in lanewise/keywords.h.
inline constexpr llvm::StringLiteral managed_section = "lanewise_managed";

struct UnitRequest {
  std::size_t source_index = 0;
  std::span<const std::string> expressions;
  bool is_checked = false;
};

// Generates the device's code, and fills in `unit`. `first` may be null, or sees everything first.
std::unique_ptr<clang::ASTConsumer> generate_unit(clang::CompilerInstance& compiler,
                                                  const UnitRequest& request,
                                                  llvm::LLVMContext& context, TranslationUnit& unit,
                                                  std::unique_ptr<clang::ASTConsumer> first);

class ConsumerAction : public clang::ASTFrontendAction {
 public:
  using Factory = std::function<std::unique_ptr<clang::ASTConsumer>()>;

  explicit ConsumerAction(Factory factory) : factory_(std::move(factory)) {}

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance&,
                                                        llvm::StringRef) override {
    return factory_();
  }

 private:
  Factory factory_;
};

}  // namespace lanewise::frontend
