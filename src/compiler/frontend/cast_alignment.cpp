#include "frontend/cast_alignment.h"

#include <clang/AST/ASTContext.h>

namespace lanewise::frontend {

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
