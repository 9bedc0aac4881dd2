// nvcc accepts a __shared__ object whose class has a constructor or a destructor, such as
// cuda::barrier, and runs neither. Clang generates the same code, but first refuses the variable,
// and has no hook for that check. So the linker sends its calls here: see cmake/compiler.cmake.

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>

namespace lanewise::frontend {

void check_as_clang_does(void* sema, clang::VarDecl* variable) asm("__real_" LANEWISE_CLANGS_CHECK);
void check_initializer(void* sema, clang::VarDecl* variable) asm("__wrap_" LANEWISE_CLANGS_CHECK);

void check_initializer(void* sema, clang::VarDecl* variable) {
  const clang::Expr* initializer = variable->getInit();
  const auto* construction =
      initializer ? llvm::dyn_cast<clang::CXXConstructExpr>(initializer->IgnoreImplicit())
                  : nullptr;
  const bool is_implied = construction && variable->getInitStyle() == clang::VarDecl::CallInit &&
                          construction->getParenOrBraceRange().isInvalid();
  if (is_implied && variable->hasAttr<clang::CUDASharedAttr>()) return;
  check_as_clang_does(sema, variable);
}

}  // namespace lanewise::frontend
