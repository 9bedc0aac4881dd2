#pragma once

#include <clang/AST/Decl.h>

#include <set>

#include "frontend/host/error_log.h"
#include "frontend/host/mentions.h"
#include "frontend/host/survey.h"

namespace lanewise::frontend {

// Follows what kernels depend on, and shows the errors that lie there.
class Damage {
 public:
  Damage(const Tokens& tokens, const Survey& survey, ErrorLog& log);

  // Shows the errors in a declaration, or in what some syntax mentions, and in all that those use.
  void require(const clang::NamedDecl& declaration, Need need);
  void require(const Mentions& mentions, clang::SourceRange syntax);

  // Shows the errors in broken declarations that Clang dropped or passed over: those marked for
  // the device, and those that could have overloaded or specialised something that is required.
  void show_overloads();

  // The errors whose place is in `range`, but for those of other instances than `owner`.
  std::vector<Message*> errors_in(clang::SourceRange range, const clang::Decl* owner) const;

  // Shows the errors in the text of a declaration, or else in that of the invalid names in it.
  void explain(const clang::NamedDecl& broken);

  // Something required that is broken, or null. It may be so through no error of its own.
  const clang::NamedDecl* first_broken() const { return first_broken_; }

 private:
  void examine(const clang::NamedDecl& declaration, Need need);
  void examine_record(const clang::CXXRecordDecl& record);
  void examine_whole(const clang::NamedDecl& declaration);
  void examine_type(const clang::DeclaratorDecl& declaration, Need need);
  void follow(const Mentions& mentions, const clang::NamedDecl* user);
  void drain();
  void mark_broken(const clang::NamedDecl& declaration);
  clang::SourceRange extent(const clang::Decl& declaration) const;

  const Tokens& tokens_;
  const Survey& survey_;
  std::vector<Message*> errors_;  // in the order of their places
  std::set<std::pair<const clang::NamedDecl*, Need>> required_;
  std::set<const clang::NamedDecl*> explained_;
  std::vector<Mention> pending_;
  const clang::NamedDecl* first_broken_ = nullptr;
};

}  // namespace lanewise::frontend
