// Where nvcc is less strict than Clang about the host and the device. Clang has no hook for these
// checks, so the linker sends its calls here: see cmake/compiler.cmake.

#include "frontend/clang/execution_spaces.h"

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaCUDA.h>

#include "frontend/clang/wrap.h"

namespace lanewise::frontend {

using namespace clang;

bool is_for_the_host(const VarDecl& variable) {
  const bool is_const = variable.getType().isConstQualified();
  const SourceManager& sources = variable.getASTContext().getSourceManager();
  if (variable.isStaticLocal() || (is_const && sources.isInSystemHeader(variable.getLocation()))) {
    return false;
  }
  // Clang gives these to any constant that a kernel could use.
  return llvm::any_of(variable.attrs(), [&](const Attr* space) {
    return llvm::isa<CUDADeviceAttr, CUDAConstantAttr>(space) && !(is_const && space->isImplicit());
  });
}

void allow_on_both_sides(FunctionDecl& function) {
  if (function.hasAttr<CUDAGlobalAttr>() || function.hasAttr<CUDAHostAttr>()) return;
  ASTContext& context = function.getASTContext();
  const FunctionDecl* pattern = function.getTemplateInstantiationPattern();
  if (function.hasAttr<CUDADeviceAttr>()) {
    if (function.isConstexpr()) function.addAttr(CUDAHostAttr::CreateImplicit(context));
  } else if (isa<CXXConstructorDecl, CXXDestructorDecl>(function) &&
             (pattern ? *pattern : function).hasTrivialBody()) {
    function.addAttr(CUDAHostAttr::CreateImplicit(context));
    function.addAttr(CUDADeviceAttr::CreateImplicit(context));
  }
}

// A __shared__ object may have a constructor or a destructor, as cuda::barrier does, and neither
// runs. Clang generates the same code, but first refuses the variable.
LANEWISE_WRAP(void, check_initializer, LANEWISE_CHECK_INITIALIZER, void* sema, VarDecl* variable) {
  const Expr* initializer = variable->getInit();
  const auto* construction =
      initializer ? llvm::dyn_cast<CXXConstructExpr>(initializer->IgnoreImplicit()) : nullptr;
  const bool is_implied = construction && variable->getInitStyle() == VarDecl::CallInit &&
                          construction->getParenOrBraceRange().isInvalid();
  if (is_implied && variable->hasAttr<CUDASharedAttr>()) return;
  real_check_initializer(sema, variable);
}

// In decltype and sizeof, either side may name the other's functions.
LANEWISE_WRAP(SemaCUDA::CUDAFunctionPreference, rank_call, LANEWISE_RANK_CALL, SemaCUDA* cuda,
              const FunctionDecl* caller, const FunctionDecl* callee) {
  if (!cuda->SemaRef.SourceMgr.isInSystemHeader(callee->getLocation())) {
    allow_on_both_sides(*const_cast<FunctionDecl*>(callee));
  }
  const auto rank = real_rank_call(cuda, caller, callee);
  // Clang weighs each overload in an unevaluated context of its own, within the source's.
  const auto& contexts = cuda->SemaRef.ExprEvalContexts;
  const bool is_harmless = rank == SemaCUDA::CFP_Never && contexts.back().isUnevaluated() &&
                           contexts.size() > 1 && contexts.end()[-2].isUnevaluated();
  return is_harmless ? SemaCUDA::CFP_WrongSide : rank;
}

}  // namespace lanewise::frontend
