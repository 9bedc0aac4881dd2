#include "frontend/host/absent_headers.h"

#include <clang/Lex/Lexer.h>
#include <llvm/Support/Regex.h>

#include <map>

#include "frontend/host/libraries.h"

namespace lanewise::frontend {
namespace {

using namespace clang;

// The first group of each match.
std::vector<StringRef> find_all(const llvm::Regex& pattern, StringRef text) {
  std::vector<StringRef> found;
  for (SmallVector<StringRef> groups; pattern.match(text, &groups);) {
    found.push_back(groups[1]);
    text = text.drop_front(groups[0].end() - text.begin());
  }
  return found;
}

class AbsentHeaders final : public PPCallbacks {
 public:
  AbsentHeaders(Preprocessor& preprocessor, const Tokens& tokens)
      : preprocessor_(preprocessor), tokens_(tokens) {}

  bool FileNotFound(StringRef name) override {
    note_absence(name);
    return is_host_library_header(name);
  }

  // Our own versions of these headers have only types.
  void InclusionDirective(SourceLocation, const Token&, StringRef name, bool, CharSourceRange,
                          OptionalFileEntryRef file, StringRef, StringRef, const Module*, bool,
                          SrcMgr::CharacteristicKind) override {
    if (file && file->getName().starts_with(host_libraries_folder)) note_absence(name);
  }

  void If(SourceLocation place, SourceRange condition, ConditionValueKind) override {
    test(place, text_of(condition));
  }
  void Elif(SourceLocation, SourceRange condition, ConditionValueKind,
            SourceLocation start) override {
    test(start, text_of(condition));
  }
  void Ifdef(SourceLocation place, const Token& name, const MacroDefinition&) override {
    test(place, name.getIdentifierInfo()->getName());
  }
  void Ifndef(SourceLocation place, const Token& name, const MacroDefinition&) override {
    test(place, name.getIdentifierInfo()->getName());
  }

  void Endif(SourceLocation end, SourceLocation start) override {
    const auto open = open_tests_.extract(start);
    if (!open) return;
    const std::string& cause = open.mapped();
    const StringRef text = text_of({start, end});
    static const llvm::Regex definition("#[ \t]*define[ \t]+([A-Za-z0-9_]+)");
    for (const StringRef macro : find_all(definition, text)) causes_[macro] = cause;
    report(start, cause, text.contains("__global__") || text.contains("__device__"));
    for (const Token& token : tokens_.within({start, end})) {
      if (token.isOneOf(tok::semi, tok::l_brace)) report(token.getLocation(), cause);
    }
  }

  void MacroExpands(const Token& name, const MacroDefinition&, SourceRange,
                    const MacroArgs*) override {
    if (causes_.empty()) return;
    const auto cause = causes_.find(name.getIdentifierInfo()->getName());
    if (cause != causes_.end()) report(name.getLocation(), cause->second);
  }

 private:
  void note_absence(StringRef header) {
    if (is_host_library_header(header)) absent_.push_back(header.lower());
  }

  StringRef text_of(SourceRange range) const {
    const SourceManager& sources = preprocessor_.getSourceManager();
    return Lexer::getSourceText(sources.getExpansionRange(range), sources,
                                preprocessor_.getLangOpts());
  }

  void test(SourceLocation start, StringRef condition) {
    if (absent_.empty() || !tokens_.is_users(start)) return;
    static const llvm::Regex identifier("([A-Za-z_][A-Za-z0-9_]*)");
    for (const StringRef name : find_all(identifier, condition)) {
      if (causes_.contains(name)) open_tests_[start] = causes_[name];
      if (is_absent_version(name)) open_tests_[start] = name;
    }
  }

  // Such as CUDNN_MAJOR where cudnn.h is absent.
  bool is_absent_version(StringRef name) const {
    static const llvm::Regex version("^[A-Z]+_(VER|MAJOR|MINOR|PATCH)");
    const std::string library = name.split('_').first.lower();
    const auto is_librarys = [&](StringRef header) { return header.starts_with(library); };
    return version.match(name) && library != "cuda" && !preprocessor_.isMacroDefined(name) &&
           llvm::any_of(absent_, is_librarys);
  }

  void report(SourceLocation place, StringRef cause, bool is_fatal = false) const {
    DiagnosticsEngine& diagnostics = preprocessor_.getDiagnostics();
    const auto level = is_fatal ? DiagnosticsEngine::Fatal : DiagnosticsEngine::Error;
    const unsigned id = diagnostics.getCustomDiagID(
        level, "this depends on %0, whose header is absent; define it with -D");
    diagnostics.Report(place, id) << cause;
  }

  Preprocessor& preprocessor_;
  const Tokens& tokens_;
  std::vector<std::string> absent_;
  std::map<SourceLocation, std::string> open_tests_;  // the version that each #if depends on
  llvm::StringMap<std::string> causes_;               // the same for each macro
};

}  // namespace

void allow_absent_headers(Preprocessor& preprocessor, const Tokens& tokens) {
  preprocessor.addPPCallbacks(std::make_unique<AbsentHeaders>(preprocessor, tokens));
}

}  // namespace lanewise::frontend
