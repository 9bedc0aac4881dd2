#include "frontend/parse.h"

#include <clang/Basic/DiagnosticSema.h>

#include "frontend/finish.h"
#include "frontend/leading_header.h"
#include "frontend/stored_unit.h"
#include "frontend/translation_unit.h"
#include "lanewise/error.h"
#include "passes/debug_info.h"
#include "protocol/embedded.h"

namespace lanewise::frontend {
namespace {

using namespace clang::diag;

// What a name of the C++ library gives when its header is missing.
constexpr std::array missing_name_errors{err_no_member,
                                         err_no_member_suggest,
                                         err_no_member_template,
                                         err_no_member_template_suggest,
                                         err_no_template,
                                         err_no_template_suggest,
                                         err_typename_nested_not_found,
                                         err_unknown_nested_typename_suggest,
                                         err_undeclared_var_use,
                                         err_undeclared_var_use_suggest,
                                         err_template_instantiate_undefined,
                                         err_incomplete_nested_name_spec,
                                         err_typecheck_decl_incomplete_type,
                                         err_implied_std_initializer_list_not_found,
                                         err_unknown_typename,
                                         err_unknown_typename_suggest,
                                         err_incomplete_member_access,
                                         err_typecheck_invalid_operands,
                                         err_ovl_no_viable_function_in_call};
// What a source gives that defines one of the implied names itself.
constexpr std::array redefinition_errors{
    err_redefinition, err_redefinition_different_kind, err_redefinition_different_type,
    err_redefinition_different_typedef, err_redefinition_of_enumerator};

bool fails_with(const TranslationUnit& unit, const auto& ids) {
  return !unit.module && std::ranges::find_first_of(unit.errors, ids, std::equal_to<unsigned>()) !=
                             unit.errors.end();
}

// Clang takes launches in kernels only as relocatable code, in which it renames static kernels. So
// that option is added only if it is needed.
TranslationUnit compile_with_launches(const protocol::ParseRequest& request, std::size_t index,
                                      Options& options, Dialect dialect,
                                      std::span<const std::string> expressions,
                                      llvm::LLVMContext& context) {
  TranslationUnit unit = compile_source(request, index, options, dialect, expressions, context);
  if (!fails_with(unit, std::array{err_cuda_device_kernel_launch_require_rdc})) return unit;
  options.clang_arguments.insert(options.clang_arguments.end(), {"-fgpu-rdc", "-cuid=0"});
  return compile_source(request, index, options, dialect, expressions, context);
}

// Tries the cheapest dialect first. Sources written for NVRTC may define uint64_t or M_PI
// themselves; those written for nvcc may use them with no #include.
TranslationUnit compile_any_dialect(const protocol::ParseRequest& request, std::size_t index,
                                    Options options, std::span<const std::string> expressions,
                                    llvm::LLVMContext& context) {
  const auto compile = [&](Dialect dialect) {
    return compile_with_launches(request, index, options, dialect, expressions, context);
  };
  TranslationUnit unit;
  if (can_use_precompiled_cccl(request.sources[index].text, request, options.standard)) {
    // This fails if the source has its own use for a name that it did not ask for.
    unit = compile({.implies_cccl = true});
  }
  if (!unit.module && !unit.needs_host_code) unit = compile({});
  if (!unit.module && !unit.needs_host_code) unit = compile({.implies_headers = true});
  if (unit.module) return unit;
  unit = compile({.implies_headers = true, .parses_host_code = true});
  const auto retry_after = [&](const auto& ids, Dialect dialect) {
    if (!fails_with(unit, ids)) return;
    TranslationUnit other = compile(dialect);
    if (other.errors.size() >= unit.errors.size()) return;
    unit = std::move(other);
  };
  retry_after(missing_name_errors,
              {.implies_headers = true, .implies_library = true, .parses_host_code = true});
  retry_after(redefinition_errors, {.parses_host_code = true});
  return unit;
}

// A kernel's name need only make sense in one source: the first in which it does.
std::vector<std::vector<std::string>> assign_expressions(const protocol::ParseRequest& request,
                                                         const Options& options) {
  std::vector<std::vector<std::string>> by_source(request.sources.size());
  for (const std::string& expression : request.name_expressions) {
    const auto knows = [&](std::size_t index) {
      llvm::LLVMContext scratch;
      return compile_any_dialect(request, index, options, {&expression, 1}, scratch).module !=
             nullptr;
    };
    std::size_t index = 0;
    while (index + 1 < by_source.size() && !knows(index)) ++index;
    by_source[index].push_back(expression);
  }
  return by_source;
}

TranslationUnit compile_and_link(const protocol::ParseRequest& request, const Options& options,
                                 llvm::LLVMContext& context) {
  const auto expressions = assign_expressions(request, options);
  TranslationUnit program;
  for (std::size_t index = 0; index < request.sources.size(); ++index) {
    TranslationUnit unit =
        compile_any_dialect(request, index, options, expressions[index], context);
    if (!unit.module) throw CompileError(unit.diagnostics);
    if (index == 0) {
      program = std::move(unit);
    } else {
      link(program, std::move(unit), request.sources[index].path);
    }
  }
  return program;
}

protocol::ParsedProgram embed(protocol::ParseRequest request) {
  Options options;
  try {
    options = parse_options(request.options, llvm::makeIntrusiveRefCnt<Disk>(request));
  } catch (const CompileError& error) {
    throw UsageError(error.what());
  }
  request.compute_capability = options.capability.value_or(protocol::cpu_capability);
  llvm::LLVMContext context;
  TranslationUnit program = compile_and_link(request, options, context);
  const std::string unit = store_unit(program, options, request.sources.front().path, ".");
  const auto symbols = program.symbols_by_expression;
  // Loading does this again, but errors belong to the compile.
  if (!options.is_relocatable) settle(program, options, request);
  const protocol::EmbeddedCode code{
      options.is_relocatable,
      {{static_cast<std::uint32_t>(request.compute_capability), false, unit}}};
  return {.symbols_by_expression = symbols,
          .notes = program.diagnostics,
          .inputs = options.disk->inputs(),
          .embedded = code.encode()};
}

}  // namespace

protocol::ParsedProgram parse(const protocol::ParseRequest& request) {
  if (request.sources.empty()) throw CompileError("there is no source to compile");
  if (request.wants_embedded) return embed(request);
  const Options options = parse_options(request.options, llvm::makeIntrusiveRefCnt<Disk>(request));
  llvm::LLVMContext context;
  TranslationUnit program = compile_and_link(request, options, context);
  if (request.tools.debug || request.tools.cover)
    passes::anchor_files(*program.module, request.directory);
  protocol::ParsedProgram parsed = finish(program, options, request);
  parsed.notes = options.notes + program.diagnostics;
  parsed.optimization = options.optimization;
  parsed.inputs = options.disk->inputs();
  return parsed;
}

}  // namespace lanewise::frontend
