#pragma once

// Where a declaration runs or lives.

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/SourceManager.h>

#include "frontend/clang/instance.h"

namespace lanewise::frontend {

inline bool is_embedded(const clang::Decl& declaration) {
  const clang::SourceManager& sources = declaration.getASTContext().getSourceManager();
  return sources.getFilename(sources.getExpansionLoc(declaration.getLocation()))
      .starts_with(embedded_root);
}

// The same, or in the headers of our toolkit.
inline bool is_built_in(const clang::Decl& declaration) {
  const clang::SourceManager& sources = declaration.getASTContext().getSourceManager();
  return is_embedded(declaration) ||
         sources.getFilename(sources.getExpansionLoc(declaration.getLocation()))
             .contains("/cuda/include/lanewise/");
}

inline bool is_kernel(const clang::Decl& declaration) {
  return declaration.hasAttr<clang::CUDAGlobalAttr>();
}

// Also true of constexpr functions, lambdas and the standard library, which Clang allows on both
// sides.
inline bool may_run_on_device(const clang::FunctionDecl& function) {
  return function.hasAttr<clang::CUDADeviceAttr>() || is_kernel(function);
}

// Whether the source says __global__, __device__ or __constant__.
inline bool is_marked_for_device(const clang::Decl& declaration) {
  return llvm::any_of(declaration.attrs(), [](const clang::Attr* attribute) {
    return !attribute->isImplicit() &&
           llvm::isa<clang::CUDAGlobalAttr, clang::CUDADeviceAttr, clang::CUDAConstantAttr>(
               attribute);
  });
}

// Whether the source says __host__ __device__.
inline bool is_marked_for_both(const clang::Decl& declaration) {
  return is_marked_for_device(declaration) && declaration.hasAttr<clang::CUDAHostAttr>();
}

// The innermost function around `context` that is marked for the device, or null.
inline const clang::FunctionDecl* enclosing_device_function(const clang::DeclContext* context) {
  for (; context; context = context->getParent()) {
    const auto* function = llvm::dyn_cast<clang::FunctionDecl>(context);
    if (function && is_marked_for_device(*function)) return function;
  }
  return nullptr;
}

}  // namespace lanewise::frontend
