#pragma once

#include <llvm/IR/Module.h>

#include <map>
#include <memory>

#include "frontend/options.h"
#include "protocol/parse.h"

namespace lanewise::frontend {

struct NamedVariable {
  std::string name;
  Type type;
  bool is_managed = false;
};

struct Dialect {
  bool implies_headers = false;   // the C library's names need no #include, as with nvcc
  bool implies_library = false;   // and the common parts of the C++ library
  bool parses_host_code = false;  // or else the bodies of host functions are skipped
  bool implies_cccl = false;      // all of it that is precompiled
};

// One source as Clang leaves it, with what only the syntax tree can tell.
struct TranslationUnit {
  std::unique_ptr<llvm::Module> module;  // null if there are errors
  std::vector<protocol::KernelInfo> kernels;
  std::map<std::string, NamedVariable> variables_by_symbol;
  std::map<std::string, std::string> symbols_by_expression;
  std::string diagnostics;
  std::vector<unsigned> errors;  // the ID of each that the diagnostics show
  bool needs_host_code = false;  // the parse was cut short, because skipping it will not do
};

// Compiles one of the request's sources, and instantiates the kernels that `expressions` name.
// Symbols that are private to the source get names that no other source of the request uses.
TranslationUnit compile_source(const protocol::ParseRequest& request, std::size_t source_index,
                               const Options& options, Dialect dialect,
                               std::span<const std::string> expressions,
                               llvm::LLVMContext& context);

}  // namespace lanewise::frontend
