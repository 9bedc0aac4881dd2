#include "frontend/host/loose_launches.h"

#include <clang/Lex/Lexer.h>

namespace lanewise::frontend {
namespace {

using namespace clang;

std::vector<StringRef> split_into_tokens(const std::string& text) {
  LangOptions language;
  language.CPlusPlus = language.CPlusPlus11 = language.CPlusPlus14 = language.CUDA = true;
  language.LineComment = language.RawStringLiterals = true;
  Lexer lexer({}, language, text.data(), text.data(), text.data() + text.size());
  std::vector<StringRef> tokens;
  Token token{};
  for (lexer.LexFromRawLexer(token); token.isNot(tok::eof); lexer.LexFromRawLexer(token)) {
    tokens.emplace_back(lexer.getBufferLocation() - token.getLength(), token.getLength());
  }
  return tokens;
}

class HeaderMender final : public PPCallbacks {
 public:
  explicit HeaderMender(SourceManager& sources) : sources_(sources) {}

  void InclusionDirective(SourceLocation, const Token&, StringRef, bool, CharSourceRange,
                          OptionalFileEntryRef file, StringRef, StringRef, const Module*, bool,
                          SrcMgr::CharacteristicKind kind) override {
    if (!file || kind != SrcMgr::C_User || !seen_.insert(*file).second) return;
    const auto buffer = sources_.getMemoryBufferForFileOrNone(*file);
    std::string text = buffer ? buffer->getBuffer().str() : "";
    if (mend_launches(text)) {
      sources_.overrideFileContents(*file,
                                    llvm::MemoryBuffer::getMemBufferCopy(text, file->getName()));
    }
  }

 private:
  SourceManager& sources_;
  llvm::DenseSet<const FileEntry*> seen_;
};

}  // namespace

bool mend_launches(std::string& text) {
  const std::vector<StringRef> tokens = split_into_tokens(text);
  std::string mended;
  const char* copied = text.data();
  const auto replace = [&](StringRef token, StringRef replacement) {
    mended.append(copied, token.begin()).append(replacement);
    copied = token.end();
  };
  bool is_in_launch = false;
  int depth = 0;  // of parentheses and braces in the launch
  for (std::size_t index = 1; index + 1 < tokens.size(); ++index) {
    const StringRef before = tokens[index - 1];
    const StringRef token = tokens[index];
    const auto is_tripled = [&](StringRef pair, StringRef triple) {
      if (token != pair || tokens[index + 1] != pair.take_front()) return token == triple;
      replace(token, triple);
      replace(tokens[++index], "");
      return true;
    };
    if (!is_in_launch) {
      is_in_launch = before != "operator" && is_tripled("<<", "<<<");
      depth = 0;
      continue;
    }
    if (depth == 0 && token == "{" && llvm::is_contained({"<<<", "<", ","}, before)) {
      replace(token, "dim3{");
    }
    depth += (token == "(" || token == "{") - (token == ")" || token == "}");
    is_in_launch = depth > 0 || (token != ";" && !is_tripled(">>", ">>>"));
  }
  if (mended.empty()) return false;
  text = mended + text.substr(copied - text.data());
  return true;
}

void mend_launches_in_headers(Preprocessor& preprocessor) {
  preprocessor.addPPCallbacks(std::make_unique<HeaderMender>(preprocessor.getSourceManager()));
}

}  // namespace lanewise::frontend
