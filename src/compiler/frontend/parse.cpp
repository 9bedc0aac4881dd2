#include "frontend/parse.h"

#include <clang/Basic/DiagnosticSema.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Linker/Linker.h>

#include "analysis/parameters.h"
#include "frontend/leading_header.h"
#include "frontend/translation_unit.h"
#include "frontend/undefined_symbols.h"
#include "frontend/variables.h"
#include "lanewise/error.h"
#include "passes/approximate_math.h"
#include "passes/define_overflow.h"
#include "passes/flushes.h"
#include "passes/form_fmas.h"
#include "passes/inline_small_functions.h"
#include "passes/keep_bad_accesses.h"
#include "passes/keep_endless_loops.h"
#include "passes/lower_builtins.h"
#include "passes/lower_launches.h"
#include "passes/number_functions.h"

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

void link(TranslationUnit& program, TranslationUnit unit, const std::string& path) {
  for (const llvm::GlobalObject& global : unit.module->global_objects()) {
    const llvm::GlobalValue* earlier = program.module->getNamedValue(global.getName());
    const auto is_sole = [](const llvm::GlobalValue& value) {
      return value.hasExternalLinkage() && !value.isDeclaration();
    };
    if (earlier && is_sole(*earlier) && is_sole(global)) {
      throw CompileError(fmt::format("{}: error: '{}' is already defined in an earlier source",
                                     path, llvm::demangle(global.getName())));
    }
  }
  if (llvm::Linker::linkModules(*program.module, std::move(unit.module))) {
    throw CompileError(fmt::format("{}: error: cannot be linked with the earlier sources", path));
  }
  for (protocol::KernelInfo& kernel : unit.kernels) {
    if (std::ranges::count(program.kernels, kernel.symbol, &protocol::KernelInfo::symbol) == 0) {
      program.kernels.push_back(std::move(kernel));
    }
  }
  program.variables_by_symbol.merge(unit.variables_by_symbol);
  program.symbols_by_expression.merge(unit.symbols_by_expression);
  program.diagnostics += unit.diagnostics;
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

// Leaves kernels, and variables that are mutable or named, as the only roots, and nothing that
// names a GPU model.
void set_linkage_and_attributes(TranslationUnit& program, const Options& options) {
  llvm::Module& module = *program.module;
  for (const char* name : {"llvm.used", "llvm.compiler.used", "__clang_gpu_used_external"}) {
    if (llvm::GlobalVariable* list = module.getNamedGlobal(name)) list->eraseFromParent();
  }
  // Calling through a null pointer traps, as calling a pure or deleted virtual function should.
  for (const char* name : {"__cxa_pure_virtual", "__cxa_deleted_virtual"}) {
    llvm::Function* stub = module.getFunction(name);
    if (stub) stub->replaceAllUsesWith(llvm::Constant::getNullValue(stub->getType()));
  }
  for (llvm::GlobalVariable& variable : module.globals()) {
    variable.setComdat(nullptr);
    if (variable.isDeclaration()) continue;
    const bool is_root =
        !variable.isConstant() || program.variables_by_symbol.contains(variable.getName().str());
    variable.setLinkage(is_root ? llvm::GlobalValue::ExternalLinkage
                                : llvm::GlobalValue::InternalLinkage);
  }
  for (llvm::Function& function : module) {
    function.setComdat(nullptr);
    function.removeFnAttr("target-cpu");
    function.removeFnAttr("target-features");
    if (function.isDeclaration()) continue;
    const bool is_kernel = function.getCallingConv() == llvm::CallingConv::PTX_Kernel;
    function.setLinkage(is_kernel ? llvm::GlobalValue::ExternalLinkage
                                  : llvm::GlobalValue::InternalLinkage);
    if (is_kernel && options.max_registers != 0 && !function.hasFnAttribute("nvvm.maxntid")) {
      function.addFnAttr("nvvm.maxnreg", std::to_string(options.max_registers));
    }
  }
}

}  // namespace

ir::Stages stages(llvm::Module& module, const Options& options) {
  const auto of_module = [&](auto pass) { return [&module, pass] { pass(module); }; };
  const passes::Approximations allowed{.functions = options.fast_math,
                                       .division = options.fast_math && !options.precise_division,
                                       .square_root = !options.precise_square_root};
  // clang-format off
  return {{"semantics", {
      // First, while nothing has been folded and each built-in's operands are still literals.
      {"lower-builtins", of_module(passes::lower_builtins)},
      {"define-overflow", of_module(passes::define_overflow)},
      {"keep-endless-loops", of_module(passes::keep_endless_loops)},
      {"approximate-math", [&, allowed] { passes::approximate_math(module, allowed); }},
      // Products meet their sums across statements and calls, and many indirect calls become direct.
      {"inline-small-functions", of_module(passes::inline_small_functions)},
      {"form-fmas", [&] { passes::form_fmas(module, options.contract); }},
      {"mark-flushes", [&] { if (options.flush_denormals) passes::mark_flushes(module); }}}}};
  // clang-format on
}

protocol::ParsedProgram parse(const protocol::ParseRequest& request) {
  if (request.sources.empty()) throw CompileError("there is no source to compile");
  const Options options = parse_options(request.options, llvm::makeIntrusiveRefCnt<Disk>(request));
  llvm::LLVMContext context;
  TranslationUnit program = compile_and_link(request, options, context);
  llvm::Module& module = *program.module;

  set_linkage_and_attributes(program, options);
  if (request.is_checked) passes::mark_as_checked(module);
  ir::StageRunner("", "").run(stages(module, options), program.module);
  reject_undefined_symbols(module, request);
  protocol::FunctionPointers pointers = passes::number_functions(module);
  pointers.are_followed |= passes::lower_launches(module, program.kernels);
  for (protocol::KernelInfo& kernel : program.kernels) {
    if (const llvm::Function* function = module.getFunction(kernel.symbol)) {
      analysis::find_written_parameters(*function, kernel.signature);
    }
  }

  protocol::ParsedProgram parsed{.kernels = std::move(program.kernels),
                                 .function_pointers = std::move(pointers),
                                 .symbols_by_expression = std::move(program.symbols_by_expression),
                                 .notes = options.notes + program.diagnostics,
                                 .optimization = options.optimization,
                                 .inputs = options.disk->inputs(),
                                 .is_checked = request.is_checked};
  export_variables(module, program.variables_by_symbol, parsed);
  llvm::raw_string_ostream bitcode(parsed.bitcode);
  llvm::WriteBitcodeToFile(module, bitcode);
  return parsed;
}

}  // namespace lanewise::frontend
