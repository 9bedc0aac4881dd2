#include "frontend/parse.h"

#include <fmt/format.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>
#include <llvm/Linker/Linker.h>

#include "analysis/written_parameters.h"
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

// Clang takes launches in kernels only as relocatable code, in which it renames static kernels. So
// that option is added only if it is needed.
TranslationUnit compile_with_launches(const protocol::ParseRequest& request, std::size_t index,
                                      Options& options, Dialect dialect,
                                      std::span<const std::string> expressions,
                                      llvm::LLVMContext& context) {
  TranslationUnit unit = compile_source(request, index, options, dialect, expressions, context);
  if (unit.module || unit.diagnostics.find("-fgpu-rdc") == std::string::npos) return unit;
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
  const auto retry_after = [&](std::initializer_list<llvm::StringRef> signs, Dialect dialect) {
    const auto is_reported = [&](llvm::StringRef sign) {
      return llvm::StringRef(unit.diagnostics).contains(sign);
    };
    if (unit.module || std::ranges::none_of(signs, is_reported)) return;
    TranslationUnit other = compile(dialect);
    if (other.error_count >= unit.error_count) return;
    unit = std::move(other);
  };
  retry_after({"namespace 'std'", "'std::", "no template named", "'numeric_limits'"},
              {.implies_headers = true, .implies_library = true, .parses_host_code = true});
  retry_after({"redefinition"}, {.parses_host_code = true});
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

// These passes decide results, so they are the same at every optimisation level.
void fix_semantics(llvm::Module& module, const Options& options) {
  // First, while nothing has been folded and each built-in's operands are still literals.
  transform::lower_builtins(module);
  transform::define_overflow(module);
  transform::keep_endless_loops(module);
  transform::approximate_math(module, {.functions = options.fast_math,
                                       .division = options.fast_math && !options.precise_division,
                                       .square_root = !options.precise_square_root});
  // Products meet their sums across statements and calls, and many indirect calls become direct.
  transform::inline_small_functions(module);
  transform::form_fmas(module, options.contract);
  if (options.flush_denormals) transform::mark_flushes(module);
}

}  // namespace

protocol::ParsedProgram parse(const protocol::ParseRequest& request) {
  if (request.sources.empty()) throw CompileError("there is no source to compile");
  const Options options = parse_options(request.options, llvm::makeIntrusiveRefCnt<Disk>(request));
  llvm::LLVMContext context;
  TranslationUnit program = compile_and_link(request, options, context);
  llvm::Module& module = *program.module;

  set_linkage_and_attributes(program, options);
  if (request.is_checked) transform::mark_as_checked(module);
  fix_semantics(module, options);
  reject_undefined_symbols(module, request);
  protocol::FunctionPointers pointers = transform::number_functions(module);
  pointers.are_followed |= transform::lower_launches(module, program.kernels);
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
