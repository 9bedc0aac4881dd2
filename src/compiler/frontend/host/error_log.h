#pragma once

#include <clang/AST/Decl.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <llvm/Support/raw_ostream.h>

#include <deque>
#include <string>

namespace clang {
class Decl;
class Sema;
}  // namespace clang

namespace lanewise::frontend {

// A diagnostic with its notes.
struct Message {
  std::string text;
  clang::SourceLocation place;
  const clang::Decl* instance = nullptr;  // the instance of a template that alone has this error
  unsigned id = 0;
  bool is_error = false;
  bool is_in_function = false;
  bool has_stand_in = false;  // for a name that a host library would declare
  bool is_shown = false;      // an error that is shown fails the compile

  void forgive() { is_error = is_shown = false; }
};

// Holds errors back until it is known whether a kernel depends on them. Those that are certain to
// matter are shown at once: the preprocessor's, and those in functions for the device alone.
class ErrorLog final : public clang::DiagnosticConsumer {
 public:
  explicit ErrorLog(clang::DiagnosticOptions& options) : printer_(stream_, options) {}

  // While `sema` is null, every message is shown.
  void follow(const clang::Sema* sema) { sema_ = sema; }

  // For the host's pass of a program, which sees kernels without __CUDA_ARCH__.
  void follow_host(const clang::Sema& sema) { host_sema_ = &sema; }

  // Clang warns of a function's flow only after it has left it.
  void begin_body(const clang::FunctionDecl* function) { last_body_ = function; }

  // From now on, what nvcc accepts is done where it can be.
  void be_lenient() { is_lenient_ = true; }

  std::deque<Message>& messages() { return messages_; }
  std::vector<unsigned> shown_errors() const;  // their IDs
  std::string shown_text() const;

  void BeginSourceFile(const clang::LangOptions& language,
                       const clang::Preprocessor* preprocessor) override {
    printer_.BeginSourceFile(language, preprocessor);
  }
  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& diagnostic) override;

 private:
  Message classify(clang::DiagnosticsEngine::Level level,
                   const clang::Diagnostic& diagnostic) const;

  bool is_false_alarm(unsigned id) const;

  std::string printed_;
  llvm::raw_string_ostream stream_{printed_};
  clang::TextDiagnosticPrinter printer_;
  const clang::Sema* sema_ = nullptr;
  const clang::Sema* host_sema_ = nullptr;
  const clang::FunctionDecl* last_body_ = nullptr;
  bool is_lenient_ = false;
  std::deque<Message> messages_;
};

}  // namespace lanewise::frontend
