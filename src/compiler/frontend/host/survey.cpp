#include "frontend/host/survey.h"

#include <clang/AST/DeclCXX.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>

#include "frontend/host/spaces.h"

namespace lanewise::frontend {
namespace {

using namespace clang;

class Surveyor final : public ConstDynamicRecursiveASTVisitor {
 public:
  explicit Surveyor(Survey& survey) : survey_(survey) { ShouldVisitTemplateInstantiations = true; }

  bool VisitNamedDecl(const NamedDecl* declaration) override {
    if (const auto* function = dyn_cast<FunctionDecl>(declaration)) {
      survey_.functions.insert(function);
    } else if (const auto* variable = dyn_cast<VarDecl>(declaration)) {
      survey_.variables.insert(variable);
    }
    if (declaration->isInvalidDecl() && declaration->getIdentifier()) {
      survey_.invalid.emplace(declaration->getIdentifier(), declaration);
    }
    return true;
  }

  bool VisitLambdaExpr(const LambdaExpr* lambda) override {
    survey_.functions.insert(lambda->getCallOperator());
    if (const FunctionTemplateDecl* generic = lambda->getDependentCallOperator()) {
      for (const FunctionDecl* instance : generic->specializations()) TraverseDecl(instance);
    }
    return true;
  }

 private:
  Survey& survey_;
};

}  // namespace

Survey::Survey(std::span<Decl* const> top_level, const Tokens& tokens) {
  Surveyor surveyor(*this);
  for (const Decl* declaration : top_level) {
    if (tokens.is_users(declaration->getLocation()) || is_kernel(*declaration)) {
      surveyor.TraverseDecl(declaration);
    }
  }
}

std::vector<const NamedDecl*> Survey::invalid_meanings(const Token& token, const Decl& user) const {
  std::vector<const NamedDecl*> meanings;
  for (const auto& [name, meaning] : llvm::make_range(invalid.equal_range(identifier_of(token)))) {
    const DeclContext* function = meaning->getParentFunctionOrMethod();
    if (!function || function->Encloses(user.getDeclContext())) meanings.push_back(meaning);
  }
  return meanings;
}

const Decl& as_written(const Decl& declaration) {
  const Decl* pattern = nullptr;
  if (const auto* function = dyn_cast<FunctionDecl>(&declaration)) {
    pattern = function->getTemplateInstantiationPattern();
  } else if (const auto* record = dyn_cast<CXXRecordDecl>(&declaration)) {
    pattern = record->getTemplateInstantiationPattern();
  } else if (const auto* variable = dyn_cast<VarDecl>(&declaration)) {
    pattern = variable->getTemplateInstantiationPattern();
  }
  return *(pattern ? pattern : &declaration);
}

}  // namespace lanewise::frontend
