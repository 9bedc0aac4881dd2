#include "frontend/syntax_tree.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>

#include <clang/Basic/SourceManager.h>

#include "frontend/clang/execution_spaces.h"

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

void adapt_body(clang::Stmt* body, const clang::ASTContext& context, bool is_checked) {
  llvm::SmallVector<clang::Stmt*> pending{body};
  while (!pending.empty()) {
    clang::Stmt* statement = pending.pop_back_val();
    if (!statement) continue;
    auto* operation = llvm::dyn_cast<clang::BinaryOperator>(statement);
    if (operation && operation->isShiftOp()) define_if_oversized(*operation, context);
    auto* cast = llvm::dyn_cast<clang::ExplicitCastExpr>(statement);
    if (cast && is_checked) assume_alignment_of_target(*cast, context);
    llvm::append_range(pending, statement->children());
  }
}

void adapt(clang::Decl& declaration, bool is_checked) {
  clang::ASTContext& context = declaration.getASTContext();
  if (auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration)) {
    if (function->doesThisDeclarationHaveABody()) {
      adapt_body(function->getBody(), context, is_checked);
    }
  } else if (auto* variable = llvm::dyn_cast<clang::VarDecl>(&declaration)) {
    if (is_for_the_host(*variable)) variable->addAttr(clang::UsedAttr::CreateImplicit(context));
  } else if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(declaration)) {
    for (clang::Decl* member : llvm::cast<clang::DeclContext>(declaration).decls()) {
      adapt(*member, is_checked);
    }
  }
}

struct Adapter : clang::ASTConsumer {
  explicit Adapter(bool is_checked) : is_checked(is_checked) {}

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    for (clang::Decl* declaration : group) adapt(*declaration, is_checked);
    return true;
  }

  void HandleInlineFunctionDefinition(clang::FunctionDecl* function) override {
    adapt(*function, is_checked);
  }

  bool is_checked;
};

}  // namespace

std::unique_ptr<clang::ASTConsumer> make_syntax_tree_adapter(bool is_checked) {
  return std::make_unique<Adapter>(is_checked);
}

using namespace clang;

void assume_alignment_of_target(ExplicitCastExpr& cast, const ASTContext& context) {
  if (cast.isInstantiationDependent()) return;
  const auto apply = [&](UnaryOperatorKind operation, Expr* operand, QualType type) {
    return UnaryOperator::Create(context, operand, operation, type,
                                 operation == UO_Deref ? VK_LValue : VK_PRValue, OK_Ordinary,
                                 cast.getExprLoc(), /*CanOverflow=*/false, {});
  };
  Expr* source = cast.getSubExpr();
  // Clang does not look for a variable behind a unary plus.
  if (cast.getCastKind() == CK_BitCast && source->getType()->isPointerType()) {
    cast.setSubExpr(apply(UO_Plus, source, source->getType()));
  } else if (cast.getCastKind() == CK_LValueBitCast && source->isLValue()) {
    const QualType pointer = context.getPointerType(cast.getType());
    Expr* address = apply(UO_AddrOf, source, context.getPointerType(source->getType()));
    address =
        ImplicitCastExpr::Create(context, pointer, CK_BitCast, address, nullptr, VK_PRValue, {});
    cast.setSubExpr(apply(UO_Deref, apply(UO_Plus, address, pointer), cast.getType()));
  }
}

}  // namespace lanewise::frontend
