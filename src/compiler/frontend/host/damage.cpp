#include "frontend/host/damage.h"

#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>

#include <algorithm>

#include "frontend/host/spaces.h"
#include "frontend/host/stand_ins.h"

namespace lanewise::frontend {
namespace {

using namespace clang;

void show(const std::vector<Message*>& errors) {
  for (Message* error : errors) error->is_shown = true;
}

const NamedDecl* definition_of(const NamedDecl& declaration) {
  const NamedDecl* definition = nullptr;
  if (const auto* function = dyn_cast<FunctionDecl>(&declaration)) {
    definition = function->getDefinition();
  } else if (const auto* tag = dyn_cast<TagDecl>(&declaration)) {
    definition = tag->getDefinition();
  } else if (const auto* variable = dyn_cast<VarDecl>(&declaration)) {
    variable->getAnyInitializer(variable);
    definition = variable;
  } else if (isa<EnumConstantDecl>(declaration)) {
    definition = cast<EnumDecl>(declaration.getDeclContext());  // one bad value shifts the rest
  }
  return definition ? definition : &declaration;
}

bool lies_in(const Decl* declaration, const Decl* instance) {
  for (; declaration; declaration = dyn_cast_or_null<Decl>(declaration->getDeclContext())) {
    if (declaration->getCanonicalDecl() == instance) return true;
  }
  return false;
}

// Whether a class would be the same without this member.
bool stands_apart(const Decl& member) {
  if (member.isImplicit()) return false;
  if (const auto* method = dyn_cast_or_null<CXXMethodDecl>(member.getAsFunction())) {
    return !method->isVirtual() || !method->isInvalidDecl();
  }
  return isa<VarDecl, TypedefNameDecl, FriendDecl, TemplateDecl, TagDecl>(member);
}

// Whether a broken declaration could have given an existing name another meaning.
bool may_overload(Tokens::Span head) {
  return !has_token(head, tok::equal) &&
         (has_token(head, tok::kw_template) || has_token(head, tok::kw_constexpr) ||
          has_token(head, tok::kw_using));
}

}  // namespace

Damage::Damage(const Tokens& tokens, const Survey& survey, ErrorLog& log)
    : tokens_(tokens), survey_(survey) {
  for (Message& message : log.messages()) {
    if (message.is_error && message.place.isValid()) errors_.push_back(&message);
  }
  std::ranges::sort(
      errors_, [&](SourceLocation a, SourceLocation b) { return tokens.is_before(a, b); },
      &Message::place);
}

void Damage::require(const NamedDecl& declaration, Need need) {
  pending_.push_back({&declaration, need});
  drain();
}

void Damage::require(const Mentions& mentions, SourceRange syntax) {
  if (mentions.has_stand_in) show(errors_in(syntax, nullptr));
  follow(mentions, nullptr);
  drain();
}

void Damage::drain() {
  while (!pending_.empty()) {
    const Mention next = pending_.back();
    pending_.pop_back();
    const NamedDecl& definition = *definition_of(*next.target);
    if (required_.emplace(&definition, next.need).second) examine(definition, next.need);
  }
}

void Damage::follow(const Mentions& mentions, const NamedDecl* user) {
  llvm::append_range(pending_, mentions.found);
  if (user && (mentions.has_broken_expression || mentions.has_stand_in)) mark_broken(*user);
}

void Damage::examine(const NamedDecl& declaration, Need need) {
  const auto* function = dyn_cast<FunctionDecl>(&declaration);
  const auto* variable = dyn_cast<VarDecl>(&declaration);
  const auto* record = dyn_cast<CXXRecordDecl>(&declaration);
  if (record && need == Need::type && !is_stand_in(*record)) return;
  if (declaration.isInvalidDecl() || is_stand_in(declaration)) mark_broken(declaration);
  if (record) return examine_record(*record);

  const bool has_value_on_device = (function && may_run_on_device(*function)) ||
                                   (variable && !isa<ParmVarDecl>(variable) &&
                                    (variable->getType().isConstant(variable->getASTContext()) ||
                                     is_marked_for_device(*variable)));
  const auto* declarator = dyn_cast<DeclaratorDecl>(&declaration);
  if (declarator && !(has_value_on_device && need == Need::everything)) {
    examine_type(*declarator, need);
  } else if (const auto* alias = dyn_cast<TypedefNameDecl>(&declaration)) {
    show(errors_in(extent(declaration), &declaration));
    Mentions mentions(need);
    mentions.TraverseTypeLoc(alias->getTypeSourceInfo()->getTypeLoc());
    follow(mentions, alias);
  } else if (need == Need::everything) {
    examine_whole(declaration);
  }
}

void Damage::examine_record(const CXXRecordDecl& record) {
  if (!record.hasDefinition()) return;
  const auto& written = cast<CXXRecordDecl>(as_written(record));
  for (Message* error : errors_in(record.isLambda() ? SourceRange() : extent(record), &record)) {
    error->is_shown |= llvm::none_of(written.decls(), [&](const Decl* member) {
      return stands_apart(*member) && tokens_.contains(extent(*member), error->place);
    });
  }
  Mentions mentions(Need::everything);
  for (const CXXBaseSpecifier& base : record.bases()) mentions.TraverseCXXBaseSpecifier(base);
  for (const Attr* attribute : record.attrs()) mentions.TraverseAttr(attribute);
  for (const FieldDecl* field : record.fields()) pending_.push_back({field, Need::everything});
  // These run without being named.
  for (const CXXMethodDecl* method : record.methods()) {
    if ((method->isVirtual() || isa<CXXDestructorDecl>(method)) && may_run_on_device(*method)) {
      pending_.push_back({method, Need::everything});
    }
  }
  follow(mentions, &record);
}

void Damage::examine_whole(const NamedDecl& declaration) {
  show(errors_in(extent(declaration), &declaration));
  Mentions mentions(Need::everything);
  mentions.TraverseDecl(&declaration);
  // An instance is traversed only through its parts.
  if (const auto* variable = dyn_cast<VarTemplateSpecializationDecl>(&declaration)) {
    mentions.TraverseStmt(variable->getInit());
  }
  if (const auto* function = dyn_cast<FunctionDecl>(&declaration)) {
    if (const TemplateArgumentList* arguments = function->getTemplateSpecializationArgs()) {
      mentions.TraverseTemplateArguments(arguments->asArray());
    }
    for (const FunctionDecl* other : function->redecls()) {
      if (other != function) show(errors_in(extent(*other), other));
    }
  }
  follow(mentions, &declaration);
  if (!tokens_.is_users(declaration.getLocation())) return;
  for (const Token& token : tokens_.within(as_written(declaration).getSourceRange())) {
    if (mentions.resolved.contains(token.getLocation())) continue;
    for (const NamedDecl* meaning : survey_.invalid_meanings(token, declaration)) {
      mark_broken(*meaning);
    }
  }
}

void Damage::examine_type(const DeclaratorDecl& declaration, Need need) {
  const TypeSourceInfo* written = declaration.getTypeSourceInfo();
  if (!written) return;
  TypeLoc type = written->getTypeLoc();
  if (const auto signature = type.getAsAdjusted<FunctionTypeLoc>()) type = signature.getReturnLoc();
  show(errors_in(type.getSourceRange(), &declaration));
  Mentions mentions(need);
  mentions.TraverseTypeLoc(type);
  if (const auto* field = dyn_cast<FieldDecl>(&declaration)) {
    mentions.TraverseStmt(field->getBitWidth());
    for (const Attr* attribute : field->attrs()) mentions.TraverseAttr(attribute);
  }
  follow(mentions, &declaration);

  const auto* variable = dyn_cast<VarDecl>(&declaration);
  if (variable && type.getType()->getContainedDeducedType()) {
    Mentions initialiser(Need::type);
    initialiser.TraverseStmt(variable->getInit());
    follow(initialiser, variable);
  }
}

void Damage::show_overloads() {
  std::set<const IdentifierInfo*> names, overloadable;
  for (const auto& [declaration, need] : required_) {
    if (declaration->getParentFunctionOrMethod() || isa<FieldDecl>(declaration)) continue;
    names.insert(declaration->getIdentifier());
    if (isa<FunctionDecl, ClassTemplateSpecializationDecl, VarTemplateSpecializationDecl>(
            declaration) &&
        tokens_.is_users(declaration->getLocation())) {
      overloadable.insert(declaration->getIdentifier());
    }
  }
  // A broken function with a kernel's name may have been meant for its definition.
  std::set<const IdentifierInfo*> kernels;
  for (const FunctionDecl* function : survey_.functions) {
    if (is_kernel(*function)) kernels.insert(function->getIdentifier());
  }
  names.insert(kernels.begin(), kernels.end());
  std::set<const Message*> in_host_functions;
  for (const FunctionDecl* function : survey_.functions) {
    if (may_run_on_device(*function) || kernels.contains(function->getIdentifier())) continue;
    const std::vector<Message*> errors = errors_in(extent(*function), function);
    in_host_functions.insert(errors.begin(), errors.end());
  }
  for (Message* error : errors_) {
    if (error->is_in_function || error->instance) continue;
    const Tokens::Span head = tokens_.statement_at(error->place);
    error->is_shown |= has_device_keyword(head);
    if (in_host_functions.contains(error)) continue;
    const bool is_overload = may_overload(head);
    for (const Token& token : head) {
      const IdentifierInfo* name = identifier_of(token);
      error->is_shown |= name && ((is_overload && overloadable.contains(name)) ||
                                  (token.getLocation() == error->place && names.contains(name)));
    }
  }
}

std::vector<Message*> Damage::errors_in(SourceRange range, const Decl* owner) const {
  std::vector<Message*> found;
  if (range.isInvalid()) return found;
  auto error = std::ranges::partition_point(errors_, [&](const Message* some) {
    return tokens_.is_before(some->place, range.getBegin());
  });
  for (; error != errors_.end() && !tokens_.is_before(range.getEnd(), (*error)->place); ++error) {
    if (!(*error)->instance || lies_in(owner, (*error)->instance)) found.push_back(*error);
  }
  return found;
}

void Damage::mark_broken(const NamedDecl& declaration) {
  if (!first_broken_) first_broken_ = &declaration;
  explain(declaration);
}

void Damage::explain(const NamedDecl& broken) {
  if (!explained_.insert(&broken).second) return;
  const std::vector<Message*> errors = errors_in(extent(broken), &broken);
  show(errors);
  // A variable's type may be an instance that failed.
  const auto* value = dyn_cast<ValueDecl>(&broken);
  const TagDecl* tag = value ? value->getType()->getAsTagDecl() : nullptr;
  if (tag && tag->isInvalidDecl()) explain(*tag);
  if (!errors.empty()) return;
  for (const Token& token : tokens_.within(extent(broken))) {
    for (const NamedDecl* meaning : survey_.invalid_meanings(token, broken)) explain(*meaning);
  }
}

// A declaration's own range leaves out attributes, and whatever Clang could not parse.
SourceRange Damage::extent(const Decl& declaration) const {
  const Decl& written = as_written(declaration);
  SourceRange range = written.getSourceRange();
  const auto* method = dyn_cast<CXXMethodDecl>(&written);
  if (range.isInvalid() || isa<ParmVarDecl>(written) ||
      (method && method->getParent()->isLambda()) || !tokens_.is_users(written.getLocation())) {
    return range;
  }
  const SourceRange head = range_of(tokens_.statement_at(range.getBegin()));
  const SourceRange tail =
      range_of(written.getAsFunction() ? tokens_.statement_at(range.getEnd())
                                       : tokens_.declaration_at(range.getBegin()));
  return head.isValid() && tail.isValid() ? SourceRange(head.getBegin(), tail.getEnd()) : range;
}

}  // namespace lanewise::frontend
