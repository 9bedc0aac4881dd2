#include "frontend/host/stand_ins.h"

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
        result.getLookupKind() != Sema::LookupOrdinaryName ||
        enclosing_device_function(sema_.CurContext)) {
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
        "only a whole program can bind a legacy %0<> reference; build it with `lanewise nvcc`, or "
        "pass the kernel a %0 object (%1) instead");
    sema_.Diags.Report(rest.front().getLocation(), id)
        << name << (name == "texture" ? "cudaTextureObject_t" : "cudaSurfaceObject_t");
  }

  // The stand-in for the name that starts `rest`, or "" for none.
  static llvm::StringRef choose(Tokens::Span before, Tokens::Span rest) {
    const llvm::StringRef name = rest.front().getIdentifierInfo()->getName();
    const auto next_is = [&](auto... kinds) {
      return rest.size() > 1 && (rest[1].is(kinds) || ...);
    };
    if (!before.empty() && before.back().isOneOf(tok::period, tok::arrow)) return "";
    if (!is_host_library_name(name)) {
      const bool is_operand = rest.size() > 1 && !next_is(tok::l_paren, tok::coloncolon, tok::less);
      return is_operand && has_token(before, tok::lesslessless) ? "value" : "";
    }
    if (name.ends_with("_t") || next_is(tok::identifier)) return "Type";
    if (next_is(tok::l_paren)) return "function";
    if (name == name.upper()) return "value";
    if (next_is(tok::less)) return "";
    const bool is_type =
        next_is(tok::star, tok::amp) || name.starts_with("GL") || name.starts_with("Npp");
    return is_type ? "Type" : "value";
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

}  // namespace

void provide_stand_ins(Sema& sema, const Tokens& tokens) {
  sema.addExternalSource(llvm::makeIntrusiveRefCnt<StandIns>(sema, tokens));
}

bool is_stand_in(const NamedDecl& declaration) {
  const auto* space = dyn_cast<NamespaceDecl>(declaration.getDeclContext());
  return space && space->getName() == stand_in_namespace;
}

unsigned stand_in_diagnostic(DiagnosticsEngine& diagnostics) {
  return diagnostics.getCustomDiagID(DiagnosticsEngine::Error, "use of undeclared identifier %0");
}

}  // namespace lanewise::frontend
