#include "frontend/finish.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/Linker/Linker.h>

#include "analysis/parameters.h"
#include "frontend/extract_kernels.h"
#include "frontend/undefined_symbols.h"
#include "frontend/variables.h"
#include "lanewise/error.h"
#include "passes/approximate_math.h"
#include "passes/async_copies.h"
#include "passes/count_coverage.h"
#include "passes/debug_info.h"
#include "passes/define_overflow.h"
#include "passes/flushes.h"
#include "passes/form_fmas.h"
#include "passes/inline_small_functions.h"
#include "passes/keep_bad_accesses.h"
#include "passes/keep_endless_loops.h"
#include "passes/lower_builtins.h"
#include "passes/lower_launches.h"
#include "passes/mark_unset.h"
#include "passes/number_functions.h"
#include "passes/prepare_for_stepping.h"

namespace lanewise::frontend {
namespace {

// Leaves kernels, and variables that are mutable or named, as the only roots, and nothing that
// names a GPU model.
void set_linkage_and_attributes(TranslationUnit& program, const CodeOptions& options) {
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

ir::Stages stages(llvm::Module& module, const CodeOptions& options) {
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

protocol::ParsedProgram settle(TranslationUnit& program, const CodeOptions& options,
                               const protocol::ParseRequest& request) {
  llvm::Module& module = *program.module;

  set_linkage_and_attributes(program, options);
  const protocol::Tools& tools = request.tools;
  const bool is_stepped = tools.debug && options.device_debug;
  if (options.device_debug && !is_stepped) llvm::stripNonLineTableDebugInfo(module);
  if (options.line_info || tools.debug) passes::keep_lines(module);
  const protocol::Coverage coverage =
      tools.cover ? passes::count_coverage(module) : protocol::Coverage();
  if (is_stepped) passes::prepare_for_stepping(module);
  if (tools.check) {
    passes::set_checked(module, true);
    passes::mark_unset(module);
    passes::mark_group_copies(module);
  }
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
                                 .is_checked = tools.check,
                                 .is_stepped = is_stepped,
                                 .coverage = coverage};
  export_variables(module, program.variables_by_symbol, parsed);
  return parsed;
}

protocol::ParsedProgram finish(TranslationUnit& program, const CodeOptions& options,
                               const protocol::ParseRequest& request) {
  protocol::ParsedProgram parsed = settle(program, options, request);
  extract_kernels(*program.module, parsed);
  return parsed;
}

}  // namespace lanewise::frontend
