#include "frontend/host/launches.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>

#include "frontend/host/spaces.h"

namespace lanewise::frontend {
namespace {

using namespace clang;

using Names = std::set<const IdentifierInfo*>;

// Requires what decides the template arguments wherever one of some names is used.
class ArgumentChecker final : public ConstDynamicRecursiveASTVisitor {
 public:
  ArgumentChecker(const Names& names, Damage& damage) : names_(names), damage_(damage) {}

  bool VisitStmt(const Stmt* statement) override {
    const auto* call = dyn_cast<CallExpr>(statement);
    const Decl* target = call ? call->getCalleeDecl() : nullptr;
    if (const auto* name = dyn_cast<DeclRefExpr>(statement)) target = name->getDecl();
    if (const auto* member = dyn_cast<MemberExpr>(statement)) target = member->getMemberDecl();
    if (!isa_and_nonnull<FunctionDecl>(target) || !is_named(cast<NamedDecl>(target))) return true;
    Mentions mentions(Need::type);
    mentions.TraverseStmt(statement);
    // The callee has its own check, and may well have errors that do not matter.
    std::erase_if(mentions.found, [&](const Mention& some) { return some.target == target; });
    damage_.require(mentions, statement->getSourceRange());
    return true;
  }

  bool VisitTemplateSpecializationTypeLoc(TemplateSpecializationTypeLoc type) override {
    if (!is_named(type.getTypePtr()->getTemplateName().getAsTemplateDecl())) return true;
    Mentions mentions(Need::type);
    mentions.TraverseTypeLoc(type);
    damage_.require(mentions, type.getSourceRange());
    return true;
  }

 private:
  bool is_named(const NamedDecl* declaration) const {
    return declaration && names_.contains(declaration->getIdentifier());
  }

  const Names& names_;
  Damage& damage_;
};

class LaunchFinder {
 public:
  LaunchFinder(const Tokens& tokens, const Survey& survey, Damage& damage)
      : tokens_(tokens), survey_(survey), damage_(damage) {}

  std::vector<Token> find() {
    while (add_launchers()) {
    }
    if (launchers_.empty()) return {};
    ArgumentChecker checker(launchers_, damage_);
    for (const FunctionDecl* function : survey_.functions) {
      const SourceRange range = as_written(*function).getSourceRange();
      for (const Token& token : tokens_.within(range)) covered_.insert(&token);
      note_instances(*function);
    }
    for (const FunctionDecl* function : survey_.functions) {
      if (function->isDependentContext() || !mentions_launcher(as_written(*function))) continue;
      checker.TraverseDecl(function);
      if (!is_marked_for_device(*function)) check_body(*function);
    }
    for (const VarDecl* variable : survey_.variables) {
      if (variable->isFileVarDecl() && !variable->isTemplated()) checker.TraverseDecl(variable);
    }
    check_outside_functions();
    return lost_;
  }

 private:
  // `v.empty()` does not name a free function called `empty`.
  bool is_launcher(const Token& token) const {
    const bool is_member =
        &token != tokens_.all().data() && (&token)[-1].isOneOf(tok::period, tok::arrow);
    const IdentifierInfo* name = identifier_of(token);
    return launchers_.contains(name) && (!is_member || members_.contains(name));
  }

  bool mentions_launcher(const Decl& declaration) const {
    return llvm::any_of(tokens_.within(declaration.getSourceRange()),
                        [&](const Token& token) { return is_launcher(token); });
  }

  // A launcher is a kernel template, or a template or generic lambda whose text names a launcher.
  bool add_launchers() {
    const std::size_t count = launchers_.size();
    for (const FunctionDecl* function : survey_.functions) {
      if (!function->isTemplated() || !(is_kernel(*function) || mentions_launcher(*function))) {
        continue;
      }
      launchers_.insert(function->getIdentifier());
      const auto* owner = dyn_cast<CXXRecordDecl>(function->getDeclContext());
      if (owner) members_.insert(function->getIdentifier());
      if (owner && owner->isTemplated()) launchers_.insert(owner->getIdentifier());
      launchers_.erase(nullptr);
    }
    for (const VarDecl* variable : survey_.variables) {
      const CXXRecordDecl* type = variable->getType().getNonReferenceType()->getAsCXXRecordDecl();
      if (type && type->isGenericLambda() && variable->getIdentifier() &&
          mentions_launcher(*type->getLambdaCallOperator())) {
        launchers_.insert(variable->getIdentifier());
        if (variable->isStaticDataMember()) members_.insert(variable->getIdentifier());
      }
    }
    return launchers_.size() > count;
  }

  // The first use of an instance is on record even if the expression around it is gone.
  void note_instances(const FunctionDecl& pattern) {
    const FunctionTemplateDecl* primary = pattern.getDescribedFunctionTemplate();
    if (!primary) return;
    for (const FunctionDecl* instance : primary->specializations()) {
      if (instance->isUsed()) first_uses_.insert(instance->getPointOfInstantiation());
    }
  }

  void check_body(const FunctionDecl& function) {
    const Decl& written = as_written(function);
    const bool is_instance = &written != &function;
    if (is_instance && !function.isUsed() && !function.hasBody()) return;
    Mentions mentions(Need::everything);
    mentions.TraverseDecl(&function);
    const Tokens::Span body = tokens_.within(written.getSourceRange());
    const auto is_invalid = [&](const Token& token) {
      return !survey_.invalid_meanings(token, function).empty();
    };
    if (damage_.errors_in(written.getSourceRange(), &function).empty() &&
        !function.isInvalidDecl() && llvm::none_of(body, is_invalid)) {
      return;
    }
    add_generic_lambdas(function, mentions.discarded);
    for (const Token& token : body) {
      const SourceLocation place = token.getLocation();
      if (!is_launcher(token) || mentions.resolved.contains(place) ||
          (!is_instance && first_uses_.contains(place)) ||
          llvm::any_of(mentions.discarded,
                       [&](SourceRange range) { return tokens_.contains(range, place); })) {
        continue;
      }
      lose(token, &function);
    }
  }

  // Their instances are checked in their turn.
  void add_generic_lambdas(const FunctionDecl& function, std::vector<SourceRange>& ranges) const {
    for (const FunctionDecl* other : survey_.functions) {
      if (other->isTemplateInstantiation() && other != &function && function.Encloses(other)) {
        ranges.push_back(as_written(*other).getSourceRange());
      }
    }
  }

  // Explicit instantiations, tables of kernels, and functions that Clang dropped whole.
  void check_outside_functions() {
    std::vector<const Token*> open_braces;
    for (const Token& token : tokens_.all()) {
      if (token.is(tok::l_brace)) open_braces.push_back(&token);
      if (token.is(tok::r_brace) && !open_braces.empty()) open_braces.pop_back();
      if (!is_launcher(token) || covered_.contains(&token)) continue;
      const auto is_broken = [&](const Token* head) {
        const SourceRange range = range_of(tokens_.statement_at(head->getLocation()));
        return !llvm::all_of(damage_.errors_in(range, nullptr),
                             std::mem_fn(&Message::has_stand_in)) ||
               names_invalid_type(range);
      };
      if (is_broken(&token) || has_error_in_arguments(token) ||
          llvm::any_of(open_braces, is_broken))
        lose(token, nullptr);
    }
  }

  bool has_error_in_arguments(const Token& name) const {
    const Tokens::Span statement = tokens_.statement_at(name.getLocation());
    const Token* last = &name;
    while (last != &statement.back() && last->isNot(tok::l_paren)) ++last;
    return !damage_.errors_in({name.getLocation(), last->getLocation()}, nullptr).empty();
  }

  bool names_invalid_type(SourceRange range) const {
    return llvm::any_of(tokens_.within(range), [&](const Token& token) {
      return llvm::any_of(llvm::make_range(survey_.invalid.equal_range(identifier_of(token))),
                          [](const auto& entry) { return isa<TypedefNameDecl>(entry.second); });
    });
  }

  void lose(const Token& token, const FunctionDecl* function) {
    if (llvm::is_contained(lost_places_, token.getLocation())) return;
    lost_places_.push_back(token.getLocation());
    lost_.push_back(token);
    const Tokens::Span statement = tokens_.statement_at(token.getLocation());
    std::vector<Message*> causes = damage_.errors_in(range_of(statement), function);
    if (causes.empty() && function) {
      causes = damage_.errors_in(as_written(*function).getSourceRange(), function);
      std::erase_if(causes, std::mem_fn(&Message::has_stand_in));
    }
    for (Message* error : causes) error->is_shown = true;
    for (const Token& part : statement) {
      const auto meanings = llvm::make_range(survey_.invalid.equal_range(identifier_of(part)));
      for (const auto& [name, meaning] : meanings) {
        const DeclContext* scope = meaning->getParentFunctionOrMethod();
        if (!scope || (function && tokens_.contains(as_written(*function).getSourceRange(),
                                                    meaning->getLocation()))) {
          damage_.explain(*meaning);
        }
      }
    }
  }

  const Tokens& tokens_;
  const Survey& survey_;
  Damage& damage_;
  Names launchers_;
  Names members_;                         // those of them that are members of a class
  llvm::DenseSet<const Token*> covered_;  // by a function that Clang kept
  llvm::DenseSet<SourceLocation> first_uses_;
  std::vector<SourceLocation> lost_places_;
  std::vector<Token> lost_;
};

}  // namespace

std::vector<Token> find_lost_launches(const Tokens& tokens, const Survey& survey, Damage& damage) {
  return LaunchFinder(tokens, survey, damage).find();
}

}  // namespace lanewise::frontend
