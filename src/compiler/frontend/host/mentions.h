#pragma once

#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <llvm/ADT/DenseSet.h>

#include <vector>

namespace lanewise::frontend {

// What is used of a declaration. Deducing a template argument from a variable uses only its type,
// and naming a class in that type does not use its members.
enum class Need { type, everything };

struct Mention {
  const clang::NamedDecl* target;
  Need need;
};

// Whether the type of a call's argument can decide a template argument of the callee.
bool deduces_from(const clang::CallExpr& call, unsigned argument);

// Finds the declarations that a piece of syntax refers to.
class Mentions final : public clang::ConstDynamicRecursiveASTVisitor {
 public:
  explicit Mentions(Need need) : need_(need) { ShouldVisitImplicitCode = true; }

  std::vector<Mention> found;
  llvm::DenseSet<clang::SourceLocation> resolved;  // the places of the names that mean something
  std::vector<clang::SourceRange> discarded;       // by `if constexpr`
  bool has_broken_expression = false;
  bool has_stand_in = false;

  bool dataTraverseStmtPre(const clang::Stmt* statement) override;
  bool TraverseStmt(const clang::Stmt* statement) override;
  bool TraverseTypeLoc(clang::TypeLoc type, bool with_qualifier = true) override;
  bool TraverseTemplateArgumentLoc(const clang::TemplateArgumentLoc& argument) override;
  bool VisitDecl(const clang::Decl* declaration) override;
  bool VisitStmt(const clang::Stmt* statement) override;
  bool VisitType(const clang::Type* type) override;
  bool VisitTypeLoc(clang::TypeLoc type) override;

 private:
  void add(const clang::NamedDecl* target, clang::SourceLocation place = {});

  Need need_;
  bool is_in_type_ = false;
};

}  // namespace lanewise::frontend
