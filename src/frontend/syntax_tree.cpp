#include "frontend/syntax_tree.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/Expr.h>

namespace lanewise::frontend {
namespace {

// Such a shift leaves zero, or copies of the sign bit.
void define_if_oversized(clang::BinaryOperator& shift, const clang::ASTContext& context) {
  const clang::QualType type = shift.getType();
  clang::Expr::EvalResult count;
  if (shift.isInstantiationDependent() || !type->isIntegerType() ||
      !shift.getRHS()->EvaluateAsInt(count, context)) {
    return;
  }
  const unsigned width = context.getIntWidth(type);
  if (count.Val.getInt().ult(width)) return;
  const bool keeps_sign = shift.getOpcode() == clang::BO_Shr && type->isSignedIntegerType();
  if (!keeps_sign) shift.setOpcode(clang::BO_And);
  shift.setRHS(clang::IntegerLiteral::Create(
      context, llvm::APInt(width, keeps_sign ? width - 1 : 0), type, shift.getOperatorLoc()));
}

void define_oversized_shifts(clang::Stmt* body, const clang::ASTContext& context) {
  llvm::SmallVector<clang::Stmt*> pending{body};
  while (!pending.empty()) {
    clang::Stmt* statement = pending.pop_back_val();
    if (!statement) continue;
    auto* operation = llvm::dyn_cast<clang::BinaryOperator>(statement);
    if (operation && operation->isShiftOp()) define_if_oversized(*operation, context);
    llvm::append_range(pending, statement->children());
  }
}

void adapt(clang::Decl& declaration) {
  clang::ASTContext& context = declaration.getASTContext();
  if (auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration)) {
    if (function->doesThisDeclarationHaveABody()) {
      define_oversized_shifts(function->getBody(), context);
    }
  } else if (auto* variable = llvm::dyn_cast<clang::VarDecl>(&declaration)) {
    const bool is_on_device =
        variable->hasAttr<clang::CUDADeviceAttr>() || variable->hasAttr<clang::CUDAConstantAttr>();
    if (is_on_device && !variable->getType().isConstQualified()) {
      variable->addAttr(clang::UsedAttr::CreateImplicit(context));
    }
  } else if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(declaration)) {
    for (clang::Decl* member : llvm::cast<clang::DeclContext>(declaration).decls()) adapt(*member);
  }
}

struct Adapter : clang::ASTConsumer {
  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    for (clang::Decl* declaration : group) adapt(*declaration);
    return true;
  }

  void HandleInlineFunctionDefinition(clang::FunctionDecl* function) override { adapt(*function); }
};

}  // namespace

std::unique_ptr<clang::ASTConsumer> make_syntax_tree_adapter() {
  return std::make_unique<Adapter>();
}

}  // namespace lanewise::frontend
