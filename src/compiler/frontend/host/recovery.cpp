#include "frontend/host/recovery.h"

#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaCUDA.h>

#include "frontend/host/spaces.h"

namespace lanewise::frontend {
namespace {

using namespace clang;

UnresolvedLookupExpr* as_full_template_name(Stmt* statement) {
  auto* name = dyn_cast<UnresolvedLookupExpr>(statement);
  if (!name || !name->hasExplicitTemplateArgs() || name->containsErrors()) return nullptr;
  const auto is_complete = [&](const NamedDecl* candidate) {
    const auto* function = dyn_cast<FunctionTemplateDecl>(candidate->getUnderlyingDecl());
    return function && gives_every_argument(*function, name->getNumTemplateArgs());
  };
  return name->getNumDecls() == 1 && is_complete(*name->decls_begin()) ? name : nullptr;
}

void for_each_full_template_name(Stmt*& statement, llvm::function_ref<void(Stmt*&)> action) {
  if (!statement) return;
  if (as_full_template_name(statement)) return action(statement);
  // Its names may depend on its own parameters.
  if (const auto* lambda = dyn_cast<LambdaExpr>(statement)) {
    if (lambda->getCallOperator()->isDependentContext()) return;
  }
  for (Stmt*& child : statement->children()) for_each_full_template_name(child, action);
}

void resolve_full_template_name(Sema& sema, Stmt*& statement) {
  auto* name = cast<UnresolvedLookupExpr>(statement);
  if (name->isInstantiationDependent()) return;
  DeclAccessPair found;
  FunctionDecl* function = sema.ResolveSingleFunctionTemplateSpecialization(name, false, &found);
  if (!function) return;
  const ExprResult resolved = sema.FixOverloadedFunctionReference(name, found, function);
  if (resolved.isUsable()) statement = resolved.get();
}

// The call again, with blanks for its launch's shape and for its broken arguments, or null if one
// of those would help to deduce the callee.
Expr* without_errors(Sema& sema, CallExpr& call) {
  auto* name = dyn_cast<UnresolvedLookupExpr>(call.getCallee());
  if (!name || name->containsErrors() || name->getNumDecls() != 1) return nullptr;
  const FunctionDecl* callee = name->decls_begin()->getUnderlyingDecl()->getAsFunction();
  if (!callee || !callee->isTemplated()) return nullptr;
  const SourceLocation end = call.getRParenLoc();
  const auto blank = [&](QualType type) -> Expr* {
    return new (sema.Context)
        CXXScalarValueInitExpr(type, sema.Context.getTrivialTypeSourceInfo(type, end), end);
  };
  llvm::SmallVector<Expr*> arguments(call.arguments());
  for (unsigned index = 0; index < arguments.size(); ++index) {
    if (!arguments[index]->containsErrors()) continue;
    if (index >= callee->getNumParams()) return nullptr;
    const QualType type = callee->getParamDecl(index)->getType().getNonReferenceType();
    if (type->isDependentType() || !type->isScalarType()) return nullptr;
    arguments[index] = blank(type);
  }
  Expr* shape[] = {blank(sema.Context.IntTy), blank(sema.Context.IntTy)};
  Expr* launch = isa<CUDAKernelCallExpr>(call)
                     ? sema.CUDA().ActOnExecConfigExpr(sema.TUScope, end, shape, end).get()
                     : nullptr;
  const ExprResult rebuilt = sema.BuildCallExpr(nullptr, name, end, arguments, end, launch);
  return rebuilt.isUsable() ? sema.MaybeCreateExprWithCleanups(rebuilt.get()) : nullptr;
}

void rebuild_broken_calls(Sema& sema, Stmt*& statement) {
  if (!statement || isa<LambdaExpr>(statement)) return;
  for (Stmt*& child : statement->children()) rebuild_broken_calls(sema, child);
  auto* call = dyn_cast<CallExpr>(statement);
  if (!call || !call->containsErrors()) return;
  if (Expr* rebuilt = without_errors(sema, *call)) statement = rebuilt;
}

// Clang gives up on an instance's whole body when one statement fails, but carries on when a
// variable's initialiser does. So each expression becomes one. The body never runs, and needs no
// control flow but `if constexpr`.
class Isolator {
 public:
  explicit Isolator(FunctionDecl& function)
      : function_(function), context_(function.getASTContext()) {}

  Stmt* isolate(Stmt* statement) {
    if (!statement) return nullptr;
    llvm::SmallVector<Stmt*> parts;
    auto* branch = dyn_cast<IfStmt>(statement);
    if (auto* expression = dyn_cast<Expr>(statement)) {
      add_names(statement, parts);
      if (!expression->containsErrors()) parts.push_back(as_initialiser(expression));
    } else if (auto* declarations = dyn_cast<DeclStmt>(statement)) {
      add_names(statement, parts);
      for (Decl* declaration : declarations->decls()) add_declaration(*declaration, parts);
    } else if (branch && branch->isConstexpr()) {
      branch->setThen(isolate(branch->getThen()));
      if (branch->getElse()) branch->setElse(isolate(branch->getElse()));
      return branch;
    } else if (auto* loop = dyn_cast<CXXForRangeStmt>(statement)) {
      loop->setBody(isolate(loop->getBody()));
      return loop;
    } else if (auto* attempt = dyn_cast<CXXTryStmt>(statement)) {
      *attempt->children().begin() = isolate(attempt->getTryBlock());
      for (unsigned index = 0; index < attempt->getNumHandlers(); ++index) {
        for (Stmt*& block : attempt->getHandler(index)->children()) block = isolate(block);
      }
      return attempt;
    } else if (auto* exit = dyn_cast<ReturnStmt>(statement); exit && needs_return_type(*exit)) {
      return exit;
    } else {
      for (Stmt* child : statement->children()) {
        if (child) parts.push_back(isolate(child));
      }
    }
    return CompoundStmt::Create(context_, parts, {}, statement->getBeginLoc(),
                                statement->getEndLoc());
  }

 private:
  // Whether the statement decides the function's type, or means nothing without it.
  bool needs_return_type(ReturnStmt& exit) const {
    const Expr* value = exit.getRetValue();
    return function_.getReturnType()->getContainedAutoType() ||
           (value && (isa<InitListExpr>(value) || names_overloads(*value)));
  }

  static bool names_overloads(const Expr& value) {
    const auto* address = dyn_cast<UnaryOperator>(value.IgnoreParens());
    return isa<OverloadExpr>((address ? address->getSubExpr() : &value)->IgnoreParens());
  }

  void add_names(Stmt* statement, llvm::SmallVectorImpl<Stmt*>& parts) {
    for_each_full_template_name(statement, [&](Stmt*& name) {
      auto* expression = cast<Expr>(name);
      if (!expression->containsUnexpandedParameterPack())
        parts.push_back(as_initialiser(expression));
    });
  }

  void add_declaration(Decl& declaration, llvm::SmallVectorImpl<Stmt*>& parts) {
    if (declaration.isInvalidDecl()) return;
    auto* variable = dyn_cast<VarDecl>(&declaration);
    if (variable && variable->hasInit() && variable->getInit()->containsErrors()) {
      variable->setInit(nullptr);
    }
    parts.push_back(declare(declaration));
  }

  Stmt* as_initialiser(Expr* expression) {
    const SourceLocation place = function_.getLocation();
    const QualType type = context_.IntTy;
    auto* variable =
        VarDecl::Create(context_, &function_, place, place, &context_.Idents.get("__statement"),
                        type, context_.getTrivialTypeSourceInfo(type, place), SC_None);
    auto* zero = IntegerLiteral::Create(context_, context_.MakeIntValue(0, type), type, place);
    variable->setInit(BinaryOperator::Create(context_, expression, zero, BO_Comma, type, VK_PRValue,
                                             OK_Ordinary, place, {}));
    return declare(*variable);
  }

  Stmt* declare(Decl& declaration) {
    return new (context_)
        DeclStmt(DeclGroupRef(&declaration), declaration.getBeginLoc(), declaration.getEndLoc());
  }

  FunctionDecl& function_;
  ASTContext& context_;
};

}  // namespace

void protect_launches(Sema& sema, FunctionDecl& function) {
  if (may_run_on_device(function) || !function.doesThisDeclarationHaveABody()) return;
  Stmt* body = function.getBody();
  if (!body) return;
  rebuild_broken_calls(sema, body);
  if (function.isDependentContext()) return function.setBody(Isolator(function).isolate(body));
  for_each_full_template_name(body, [&](Stmt*& name) { resolve_full_template_name(sema, name); });
}

bool gives_every_argument(const FunctionTemplateDecl& function, unsigned count) {
  const TemplateParameterList& parameters = *function.getTemplateParameters();
  return count == parameters.size() && !parameters.hasParameterPack();
}

}  // namespace lanewise::frontend
