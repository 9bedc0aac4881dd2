#include "frontend/host/leniency.h"

#include <clang/Basic/DiagnosticSema.h>
#include <clang/Sema/Sema.h>

#include <bit>

#include "frontend/host/spaces.h"

namespace lanewise::frontend {
namespace {

using namespace clang;

DeclContext::lookup_result namesakes(const FunctionDecl& function) {
  return function.getDeclContext()->getRedeclContext()->lookup(function.getDeclName());
}

bool have_one_signature(const FunctionDecl& a, const FunctionDecl& b) {
  const ASTContext& context = a.getASTContext();
  const FunctionTemplateDecl* first = a.getDescribedFunctionTemplate();
  const FunctionTemplateDecl* second = b.getDescribedFunctionTemplate();
  const bool same_template =
      first && second ? context.isSameTemplateParameterList(first->getTemplateParameters(),
                                                            second->getTemplateParameters())
                      : first == second;
  return same_template &&
         context.hasSameFunctionTypeIgnoringExceptionSpec(a.getType(), b.getType());
}

template <class... Spaces>
void copy_spaces(const FunctionDecl& from, FunctionDecl& to) {
  ((from.hasAttr<Spaces>() && !to.hasAttr<Spaces>()
        ? to.addAttr(from.getAttr<Spaces>()->clone(to.getASTContext()))
        : void()),
   ...);
}

}  // namespace

FunctionDecl* find_separated_declaration(const FunctionDecl& definition) {
  if (definition.getPreviousDecl() || definition.isFunctionTemplateSpecialization()) return nullptr;
  for (NamedDecl* namesake : namesakes(definition)) {
    FunctionDecl* earlier = namesake->getAsFunction();
    if (!earlier || earlier == &definition || earlier->isInvalidDecl() || earlier->isDefined() ||
        is_built_in(*earlier) || !have_one_signature(*earlier, definition)) {
      continue;
    }
    // A device version of a host function, such as strlen, is better left apart.
    if (definition.isInvalidDecl() || may_run_on_device(*earlier) ||
        earlier->getFriendObjectKind() != Decl::FOK_None) {
      return earlier;
    }
  }
  return nullptr;
}

bool join_declarations(Sema& sema, FunctionDecl& definition) {
  FunctionDecl* earlier = find_separated_declaration(definition);
  if (!earlier) return false;
  copy_spaces<CUDAHostAttr, CUDADeviceAttr, CUDAGlobalAttr>(definition, *earlier);
  copy_spaces<CUDAHostAttr, CUDADeviceAttr, CUDAGlobalAttr>(*earlier, definition);
  NamedDecl* merged = earlier;
  if (sema.MergeFunctionDecl(&definition, merged, sema.TUScope, true, true)) return false;
  definition.setInvalidDecl(false);
  definition.setPreviousDeclaration(earlier->getMostRecentDecl());
  definition.setAccess(earlier->getAccess());
  if (FunctionTemplateDecl* primary = definition.getDescribedFunctionTemplate()) {
    primary->setInvalidDecl(false);
    primary->setAccess(earlier->getAccess());
  }
  return true;
}

bool override_built_in(Sema& sema, FunctionDecl& definition) {
  const auto is_original = [&](const NamedDecl* namesake) {
    const auto* function = dyn_cast<FunctionDecl>(namesake);
    return function && is_built_in(*function) && have_one_signature(*function, definition);
  };
  if (!definition.isInvalidDecl() || definition.getPreviousDecl() ||
      !may_run_on_device(definition) || llvm::none_of(namesakes(definition), is_original)) {
    return false;
  }
  // An overload with a condition that holds is better than one with none.
  Expr* always = sema.ActOnCXXBoolLiteral(definition.getLocation(), tok::kw_true).get();
  definition.addAttr(EnableIfAttr::CreateImplicit(sema.Context, always, ""));
  definition.setInvalidDecl(false);
  if (!llvm::is_contained(namesakes(definition), &definition)) {
    sema.PushOnScopeChains(&definition, sema.TUScope);
  }
  return true;
}

bool undo_refusal(const Diagnostic& error) {
  if (error.getID() != diag::err_cuda_extern_shared) return false;
  auto* variable = std::bit_cast<NamedDecl*>(error.getRawArg(0));
  variable->addAttr(CUDASharedAttr::Create(variable->getASTContext()));
  return true;
}

bool is_harmless(const Message& error, const Tokens& tokens) {
  switch (error.id) {
    case diag::err_pragma_loop_precedes_nonloop:
    case diag::err_pragma_loop_compatibility:
    case diag::err_member_extra_qualification:
    case diag::err_switch_into_protected_scope:
    case diag::err_goto_into_protected_scope:
    case diag::err_typename_missing:
      return true;
    case diag::err_cuda_nonstatic_constdev:
      return has_attribute(tokens.statement_at(error.place), "shared");
    default:
      return false;
  }
}

}  // namespace lanewise::frontend
