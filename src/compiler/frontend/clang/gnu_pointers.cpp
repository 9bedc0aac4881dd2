// GCC and nvcc take two things from C that Clang's C++ refuses: arithmetic on void*, and assigning
// a pointer to variable-length arrays. Clang has no hook for either, so the linker sends its calls
// here: see cmake/compiler.cmake.

#include <clang/Sema/Overload.h>
#include <clang/Sema/Sema.h>

#include "frontend/clang/wrap.h"

namespace lanewise::frontend {
namespace {

using namespace clang;

bool differ_only_in_lengths(QualType a, QualType b, const ASTContext& context) {
  const ArrayType* first = context.getAsArrayType(a);
  const ArrayType* second = context.getAsArrayType(b);
  if (!first || !second) return context.hasSameUnqualifiedType(a, b);
  return differ_only_in_lengths(first->getElementType(), second->getElementType(), context);
}

// To Clang, each mention of such an array is a type of its own.
Expr* adopt_lengths(Expr* value, QualType target, const ASTContext& context) {
  const QualType type = value->getType();
  if (isa<CastExpr>(value) && value->isPRValue() && type->isPointerType() &&
      target->isPointerType() && target->isVariablyModifiedType() &&
      differ_only_in_lengths(type->getPointeeType(), target->getPointeeType(), context)) {
    value->setType(target.getUnqualifiedType());
  }
  return value;
}

bool points_to_void(const Expr* value) {
  return !value->isTypeDependent() && value->getType()->isVoidPointerType();
}

Expr* cast_to(Sema& sema, QualType type, Expr* value) {
  const SourceLocation place = value->getExprLoc();
  return sema
      .BuildCStyleCastExpr(place, sema.Context.getTrivialTypeSourceInfo(type, place), place, value)
      .get();
}

}  // namespace

LANEWISE_WRAP(ImplicitConversionSequence, try_conversion, LANEWISE_TRY_CONVERSION, Sema* sema,
              Expr* from, QualType to, bool suppresses, Sema::AllowedExplicit allowed,
              bool is_overload, bool is_cast, bool writes_back) {
  return real_try_conversion(sema, adopt_lengths(from, to, sema->Context), to, suppresses, allowed,
                             is_overload, is_cast, writes_back);
}

LANEWISE_WRAP(ExprResult, convert, LANEWISE_CONVERT, Sema* sema, Expr* from, QualType to,
              AssignmentAction action, bool allows_explicit) {
  return real_convert(sema, adopt_lengths(from, to, sema->Context), to, action, allows_explicit);
}

LANEWISE_WRAP(ExprResult, apply_operator, LANEWISE_APPLY_OPERATOR, Sema* sema, Scope* scope,
              SourceLocation place, tok::TokenKind kind, Expr* left, Expr* right) {
  const bool assigns = kind == tok::plusequal || kind == tok::minusequal;
  const bool is_arithmetic = assigns || kind == tok::plus || kind == tok::minus;
  if (!is_arithmetic || !points_to_void(left) || right->getType()->isRecordType() ||
      (assigns && (!left->isLValue() || left->getType().isConstQualified()))) {
    return real_apply_operator(sema, scope, place, kind, left, right);
  }
  ASTContext& context = sema->Context;
  const QualType original = left->getType().getUnqualifiedType();
  const QualType bytes = context.getPointerType(context.CharTy);
  const ExprResult result = real_apply_operator(
      sema, scope, place, kind,
      cast_to(*sema, assigns ? context.getLValueReferenceType(bytes) : bytes, left),
      points_to_void(right) ? cast_to(*sema, bytes, right) : right);
  if (!result.isUsable() || assigns || right->getType()->isPointerType()) return result;
  return cast_to(*sema, original, result.get());
}

}  // namespace lanewise::frontend
