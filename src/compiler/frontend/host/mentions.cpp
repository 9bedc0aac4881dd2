#include "frontend/host/mentions.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/Support/SaveAndRestore.h>

#include "frontend/host/recovery.h"
#include "frontend/host/stand_ins.h"

namespace lanewise::frontend {

using namespace clang;

bool deduces_from(const CallExpr& call, unsigned argument) {
  const FunctionDecl* callee = call.getDirectCallee();
  if (!callee || isa<CXXOperatorCallExpr>(call)) return true;
  const FunctionTemplateDecl* primary = callee->getPrimaryTemplate();
  if (!primary) return false;
  const auto* name = dyn_cast<DeclRefExpr>(call.getCallee()->IgnoreParenImpCasts());
  if (name && gives_every_argument(*primary, name->getNumTemplateArgs())) return false;
  const auto parameters = primary->getTemplatedDecl()->parameters();
  return argument >= parameters.size() || parameters[argument]->getType()->isDependentType();
}

void Mentions::add(const NamedDecl* target, SourceLocation place) {
  if (!target) return;
  found.push_back({target, need_});
  if (is_stand_in(*target)) {
    has_stand_in = true;
  } else {
    resolved.insert(place);
  }
}

bool Mentions::dataTraverseStmtPre(const Stmt* statement) {
  const auto* call = dyn_cast<CallExpr>(statement);
  if (need_ == Need::everything || !call) return true;
  TraverseStmt(call->getCallee());
  for (unsigned index = 0; index < call->getNumArgs(); ++index) {
    if (deduces_from(*call, index)) TraverseStmt(call->getArg(index));
  }
  return false;
}

// The value of an expression in a type, such as an array's size, is part of that type.
bool Mentions::TraverseStmt(const Stmt* statement) {
  const llvm::SaveAndRestore need(need_, is_in_type_ ? Need::everything : need_);
  return ConstDynamicRecursiveASTVisitor::TraverseStmt(statement);
}

bool Mentions::TraverseTypeLoc(TypeLoc type, bool with_qualifier) {
  const llvm::SaveAndRestore is_in_type(is_in_type_, true);
  return ConstDynamicRecursiveASTVisitor::TraverseTypeLoc(type, with_qualifier);
}

bool Mentions::TraverseTemplateArgumentLoc(const TemplateArgumentLoc& argument) {
  const llvm::SaveAndRestore is_in_type(is_in_type_, true);
  return ConstDynamicRecursiveASTVisitor::TraverseTemplateArgumentLoc(argument);
}

bool Mentions::VisitDecl(const Decl* declaration) {
  resolved.insert(declaration->getLocation());
  if (declaration->isInvalidDecl()) add(dyn_cast<NamedDecl>(declaration));
  return true;
}

bool Mentions::VisitStmt(const Stmt* statement) {
  if (const auto* name = dyn_cast<DeclRefExpr>(statement)) {
    add(name->getDecl(), name->getLocation());
  } else if (const auto* member = dyn_cast<MemberExpr>(statement)) {
    add(member->getMemberDecl(), member->getMemberLoc());
  } else if (const auto* construction = dyn_cast<CXXConstructExpr>(statement)) {
    add(construction->getConstructor());
    add(construction->getConstructor()->getParent());
  } else if (const auto* allocation = dyn_cast<CXXNewExpr>(statement)) {
    add(allocation->getOperatorNew());
  } else if (const auto* deletion = dyn_cast<CXXDeleteExpr>(statement)) {
    add(deletion->getOperatorDelete());
  } else if (const auto* parameter = dyn_cast<SubstNonTypeTemplateParmExpr>(statement)) {
    resolved.insert(parameter->getNameLoc());
  } else if (const auto* branch = dyn_cast<IfStmt>(statement); branch && branch->isConstexpr()) {
    // An instance has an empty block in the place of the branch that it does not take.
    for (const Stmt* side : {branch->getThen(), branch->getElse()}) {
      const auto* block = dyn_cast_or_null<CompoundStmt>(side);
      if (block && block->body_empty()) discarded.push_back(block->getSourceRange());
    }
  }
  has_broken_expression |= isa<RecoveryExpr>(statement);
  return true;
}

bool Mentions::VisitType(const Type* type) {
  if (const auto* alias = dyn_cast<TypedefType>(type)) add(alias->getDecl());
  if (const auto* imported = dyn_cast<UsingType>(type)) add(imported->getDecl()->getTargetDecl());
  if (const auto* instance = dyn_cast<TemplateSpecializationType>(type)) {
    const auto* alias =
        dyn_cast_or_null<TypeAliasTemplateDecl>(instance->getTemplateName().getAsTemplateDecl());
    if (alias) add(alias->getTemplatedDecl());
  }
  add(type->getAsTagDecl());
  return true;
}

bool Mentions::VisitTypeLoc(TypeLoc type) {
  const auto instance = type.getAs<TemplateSpecializationTypeLoc>();
  resolved.insert(instance ? instance.getTemplateNameLoc() : type.getLocalSourceRange().getEnd());
  return true;
}

}  // namespace lanewise::frontend
