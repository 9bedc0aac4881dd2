#pragma once

// One CUDA source, and what its host and device passes have in common.

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/Utils.h>

#include "frontend/host/error_log.h"
#include "nvcc/command.h"

namespace lanewise::nvcc {

class Source {
 public:
  // `output` tells this compile of the file from others in the same program.
  Source(const Command& command, const std::string& path, const std::string& output,
         const Words& system_folders);

  const Command& command() const { return command_; }
  const std::string& path() const { return path_; }
  llvm::StringRef text() const { return text_->getBuffer(); }

  std::shared_ptr<clang::CompilerInvocation> for_host() const;
  std::shared_ptr<clang::CompilerInvocation> for_device(int compute_capability) const;

 private:
  const Command& command_;
  std::string path_;
  std::unique_ptr<llvm::MemoryBuffer> text_;
  std::shared_ptr<clang::CompilerInvocation> host_;
};

// What a run of Clang has to say, and the files that it read.
struct Report {
  std::string diagnostics;
  bool has_errors = false;
  Words files;
};

// One run of Clang.
class Pass {
 public:
  Pass(const Source& source, std::shared_ptr<clang::CompilerInvocation> invocation,
       bool lists_system_files = false);

  clang::CompilerInstance& compiler() { return *compiler_; }
  // The consumer to put before a code generator.
  std::unique_ptr<clang::ASTConsumer> make_dialect();
  Report run(clang::FrontendAction& action);

 private:
  std::unique_ptr<clang::CompilerInstance> compiler_;
  frontend::ErrorLog* log_;
  std::shared_ptr<clang::DependencyCollector> files_;
};

// The macros that nvcc defines for every language.
Words common_macros(const Command& command);

}  // namespace lanewise::nvcc
