#include "frontend/host/recovery.h"

#include <clang/Sema/ExternalSemaSource.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/Sema.h>

#include "frontend/host/libraries.h"
#include "frontend/host/spaces.h"
#include "frontend/host/tokens.h"

namespace lanewise::frontend {
namespace {

using namespace clang;

// lanewise/host_runtime.h declares the stand-ins in this namespace.
constexpr llvm::StringLiteral stand_in_namespace = "__lanewise_absent";

class StandIns final : public ExternalSemaSource {
 public:
  StandIns(Sema& sema, const Tokens& tokens) : sema_(sema), tokens_(tokens) {}

  bool LookupUnqualified(LookupResult& result, Scope*) override {
    const IdentifierInfo* name = result.getLookupName().getAsIdentifierInfo();
    if (!name || result.isForRedeclaration() ||
        result.getLookupKind() != Sema::LookupOrdinaryName || is_in_device_code(sema_.CurContext)) {
      return false;
    }
    const SourceLocation place = result.getNameLoc();
    const Tokens::Span statement = tokens_.statement_at(place);
    const auto token = std::ranges::find(statement, place, &Token::getLocation);
    if (token == statement.end()) return false;
    if (!sema_.CurContext->isFunctionOrMethod()) reject_if_legacy({token, statement.end()});
    if (has_device_keyword(statement)) return false;
    NamedDecl* stand_in = find(choose({statement.begin(), token}, {token, statement.end()}));
    if (!stand_in) return false;
    if (reported_.insert(place).second) {
      sema_.Diags.Report(place, stand_in_diagnostic(sema_.Diags)) << name;
    }
    result.addDecl(stand_in);
    return true;
  }

 private:
  void reject_if_legacy(Tokens::Span rest) const {
    const llvm::StringRef name = rest.front().getIdentifierInfo()->getName();
    if ((name != "texture" && name != "surface") || rest.size() < 2 || rest[1].isNot(tok::less)) {
      return;
    }
    const unsigned id = sema_.Diags.getCustomDiagID(
        DiagnosticsEngine::Fatal,
        "legacy %0<> references were removed in CUDA 12; pass the kernel a %0 object (%1) instead");
    sema_.Diags.Report(rest.front().getLocation(), id)
        << name << (name == "texture" ? "cudaTextureObject_t" : "cudaSurfaceObject_t");
  }

  // The stand-in for the name that starts `rest`, or "" for none.
  static llvm::StringRef choose(Tokens::Span before, Tokens::Span rest) {
    const llvm::StringRef name = rest.front().getIdentifierInfo()->getName();
    const Token& next = rest.size() > 1 ? rest[1] : rest[0];
    const bool is_followed = rest.size() > 1;
    if (!before.empty() && before.back().isOneOf(tok::period, tok::arrow)) return "";
    if (!is_host_library_name(name)) {
      const bool is_operand =
          is_followed && !next.isOneOf(tok::l_paren, tok::coloncolon, tok::less);
      return is_operand && has_token(before, tok::lesslessless) ? "value" : "";
    }
    if (name.ends_with("_t")) return "Type";
    if (is_followed && next.is(tok::l_paren)) return "function";
    if (name == name.upper()) return "value";
    const bool is_declaring = is_followed && next.isOneOf(tok::identifier, tok::star, tok::amp);
    return is_declaring || name.starts_with("GL") || name.starts_with("Npp") ? "Type" : "value";
  }

  NamedDecl* find(llvm::StringRef name) const {
    ASTContext& context = sema_.Context;
    const auto* space = context.getTranslationUnitDecl()
                            ->lookup(&context.Idents.get(stand_in_namespace))
                            .find_first<NamespaceDecl>();
    if (!space || name.empty()) return nullptr;
    return space->lookup(&context.Idents.get(name)).front();
  }

  Sema& sema_;
  const Tokens& tokens_;
  llvm::DenseSet<SourceLocation> reported_;
};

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
      parts.push_back(isolate(attempt->getTryBlock()));
    } else if (isa<ReturnStmt>(statement) && function_.getReturnType()->getContainedAutoType()) {
      return statement;
    } else {
      for (Stmt* child : statement->children()) {
        if (child && !isa<InitListExpr>(child)) parts.push_back(isolate(child));
      }
    }
    return CompoundStmt::Create(context_, parts, {}, statement->getBeginLoc(),
                                statement->getEndLoc());
  }

 private:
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

void provide_stand_ins(Sema& sema, const Tokens& tokens) {
  sema.addExternalSource(llvm::makeIntrusiveRefCnt<StandIns>(sema, tokens));
}

bool is_stand_in(const NamedDecl& declaration) {
  const auto* space = dyn_cast<NamespaceDecl>(declaration.getDeclContext());
  return space && space->getName() == stand_in_namespace;
}

unsigned stand_in_diagnostic(DiagnosticsEngine& diagnostics) {
  return diagnostics.getCustomDiagID(DiagnosticsEngine::Error,
                                     "use of undeclared identifier %0 of a host library");
}

void protect_launches(Sema& sema, FunctionDecl& function) {
  if (may_run_on_device(function) || !function.doesThisDeclarationHaveABody()) return;
  Stmt* body = function.getBody();
  if (!body) return;
  if (function.isDependentContext()) return function.setBody(Isolator(function).isolate(body));
  for_each_full_template_name(body, [&](Stmt*& name) { resolve_full_template_name(sema, name); });
}

bool gives_every_argument(const FunctionTemplateDecl& function, unsigned count) {
  const TemplateParameterList& parameters = *function.getTemplateParameters();
  return count == parameters.size() && !parameters.hasParameterPack();
}

}  // namespace lanewise::frontend
