#include "frontend/translation_unit.h"

#include "frontend/clang/instance.h"
#include "frontend/clang/name_expression.h"
#include "frontend/files.h"
#include "frontend/generate_unit.h"
#include "frontend/host/detect.h"
#include "frontend/host/host_code.h"
#include "frontend/host/libraries.h"
#include "frontend/host/loose_launches.h"
#include "frontend/leading_header.h"

namespace lanewise::frontend {
namespace {

// What nvcc would learn from the host's compiler.
void add_system(std::vector<std::string>& arguments) {
  for (const char* folder : system_folders)
    arguments.insert(arguments.end(), {"-idirafter", folder});
  arguments.insert(arguments.end(), {"-D__LW_SYSTEM_LIBC", "-D__linux__", "-D__unix__",
                                     "-D_GNU_SOURCE", fmt::format("-D{}", architecture_macro)});
}

std::vector<std::string> clang_arguments(const protocol::ParseRequest& request,
                                         const protocol::Source& source, const Options& options,
                                         Dialect dialect, CLibrary library) {
  std::vector<std::string> arguments{
      "-include-pch",
      dialect.implies_cccl
          ? precompiled_cccl_path()
          : precompiled_prelude_path(options.standard, leading_header(source.text, request)),
      "-fno-validate-pch",
      "-include",
      "assert.h",
      fmt::format("-D__CUDA_ARCH__={}0", request.compute_capability),
      fmt::format("-D__CUDA_ARCH_LIST__={}0", request.compute_capability),
      fmt::format("-I{}", string_headers_folder)};
  if (const int capability = request.compute_capability;
      options.specific_architectures.contains(capability)) {
    arguments.insert(arguments.end(), {fmt::format("-D__CUDA_ARCH_FEAT_SM{}_ALL", capability),
                                       fmt::format("-D__CUDA_ARCH_SPECIFIC__={}0", capability)});
  }
  if (options.flush_denormals) arguments.emplace_back("-fdenormal-fp-math-f32=preserve-sign");
  if (options.device_debug) arguments.emplace_back("-debug-info-kind=standalone");
  if (library == CLibrary::system) add_system(arguments);
  if (dialect.parses_host_code) {
    arguments.insert(arguments.end(), {"-include", "lanewise/host_runtime.h", "-idirafter",
                                       host_libraries_folder.str()});
  }
  if (dialect.implies_headers) {
    arguments.insert(arguments.end(), {"-include", "lanewise/implied.h"});
  }
  if (dialect.implies_library) {
    arguments.insert(arguments.end(), {"-include", "lanewise/implied_library.h"});
  }
  if (options.device_by_default) {
    arguments.insert(arguments.end(), {"-include", "lanewise/device_by_default.h"});
  }
  for (std::size_t root = 0; root < request.roots.size(); ++root) {
    for (const char* kind : {"debug", "macro"}) {
      arguments.push_back(fmt::format("-f{}-prefix-map={}/=", kind, protocol::root_name(root)));
    }
  }
  llvm::append_range(arguments, options.clang_arguments);
  return arguments;
}

}  // namespace

TranslationUnit compile_source(const protocol::ParseRequest& request, std::size_t source_index,
                               const Options& options, Dialect dialect,
                               std::span<const std::string> expressions,
                               llvm::LLVMContext& context) {
  protocol::Source source = request.sources[source_index];
  if (source.path.empty()) source.path = "<source>";
  if (dialect.parses_host_code) mend_launches(source.text);
  for (std::size_t index = 0; index < expressions.size(); ++index) {
    source.text += instantiating_declaration(expressions[index], index);
  }

  TranslationUnit unit;
  const bool uses_system = dialect.parses_host_code && dialect.implies_headers &&
                           options.disk->exists("/usr/include/features.h");
  const CLibrary library = uses_system ? CLibrary::system : CLibrary::freestanding;
  const auto compiler = make_clang(
      source.path, options.standard, clang_arguments(request, source, options, dialect, library),
      make_file_system(request, source, *options.disk), llvm::nulls(), library);
  auto* log = new ErrorLog(compiler->getDiagnosticOpts());
  compiler->getDiagnostics().setClient(log);
  compiler->getFrontendOpts().SkipFunctionBodies = true;
  ConsumerAction action([&]() -> std::unique_ptr<clang::ASTConsumer> {
    auto all = generate_unit(
        *compiler, {source_index, expressions, request.tools.check}, context, unit,
        dialect.parses_host_code ? nullptr : skip_host_code(*compiler, unit.needs_host_code));
    if (!dialect.parses_host_code) return all;
    return tolerate_host_errors(*compiler, *log, std::move(all));
  });
  compiler->ExecuteAction(action);
  unit.diagnostics = log->shown_text();
  unit.errors = log->shown_errors();
  return unit;
}

}  // namespace lanewise::frontend
