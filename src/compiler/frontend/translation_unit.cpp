#include "frontend/translation_unit.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/MultiplexConsumer.h>

#include "frontend/clang/instance.h"
#include "frontend/clang/name_expression.h"
#include "frontend/describe.h"
#include "frontend/files.h"
#include "frontend/host/detect.h"
#include "frontend/host/host_code.h"
#include "frontend/host/libraries.h"
#include "frontend/host/loose_launches.h"
#include "frontend/leading_header.h"
#include "frontend/syntax_tree.h"

namespace lanewise::frontend {
namespace {

// Clang promotes const tables to constant memory, which is small, and slow when lanes diverge.
void move_to_global_memory(llvm::GlobalVariable& constant) {
  auto* moved = new llvm::GlobalVariable(
      *constant.getParent(), constant.getValueType(), constant.isConstant(), constant.getLinkage(),
      constant.getInitializer(), "", &constant, llvm::GlobalValue::NotThreadLocal,
      llvm::NVPTXAS::ADDRESS_SPACE_GLOBAL);
  moved->copyAttributesFrom(&constant);
  moved->takeName(&constant);
  constant.replaceAllUsesWith(llvm::ConstantExpr::getAddrSpaceCast(moved, constant.getType()));
  constant.eraseFromParent();
}

// With a size, `extern __shared__` declares static memory and not dynamic, as nvcc has it.
void define_if_sized_and_shared(llvm::GlobalVariable& variable) {
  llvm::Type* type = variable.getValueType();
  if (variable.isDeclaration() &&
      variable.getAddressSpace() == llvm::NVPTXAS::ADDRESS_SPACE_SHARED && !type->isEmptyTy()) {
    variable.setInitializer(llvm::UndefValue::get(type));
    variable.setLinkage(llvm::GlobalValue::WeakAnyLinkage);
  }
}

// Runs after code generation, while the syntax tree still exists, and fills in the unit.
class Collector : public clang::ASTConsumer {
 public:
  Collector(clang::CodeGenerator& generator, std::size_t source_index,
            std::span<const std::string> expressions, TranslationUnit& unit)
      : generator_(generator),
        source_index_(source_index),
        expressions_(expressions),
        unit_(unit) {}

  void HandleTranslationUnit(clang::ASTContext& context) override {
    if (context.getDiagnostics().hasErrorOccurred()) return;
    llvm::Module& module = *generator_.GetModule();
    for (llvm::GlobalObject& global : module.global_objects()) collect(global);
    for (llvm::GlobalVariable& variable : module.globals()) define_if_sized_and_shared(variable);
    for (llvm::GlobalVariable* constant : promoted_constants_) move_to_global_memory(*constant);
    for (std::size_t index = 0; index < expressions_.size(); ++index) resolve(context, index);
    if (!context.getDiagnostics().hasErrorOccurred()) unit_.module = generator_.ReleaseModule();
  }

 private:
  void collect(llvm::GlobalObject& global) {
    if (global.isDeclaration()) return;
    const auto* declaration = llvm::dyn_cast_or_null<clang::NamedDecl>(
        generator_.GetDeclForMangledName(global.getName()));
    const bool is_private =
        global.hasLocalLinkage() || (declaration && !declaration->isExternallyVisible());
    if (is_private && source_index_ != 0) {
      global.setName(fmt::format("{}_source{}", global.getName().str(), source_index_));
    }
    const std::string symbol = global.getName().str();
    if (const auto* variable = llvm::dyn_cast_or_null<clang::VarDecl>(declaration)) {
      collect_variable(*variable, llvm::cast<llvm::GlobalVariable>(global));
    } else if (declaration && declaration->hasAttr<clang::CUDAGlobalAttr>()) {
      const clang::FunctionDecl* kernel = declaration->getAsFunction()->getDefinition();
      unit_.kernels.push_back({symbol, describe_kernel(*kernel)});
      kernel_symbols_[kernel->getCanonicalDecl()] = symbol;
    }
  }

  void collect_variable(const clang::VarDecl& variable, llvm::GlobalVariable& global) {
    if (is_for_the_host(variable)) {
      unit_.variables_by_symbol[global.getName().str()] = {describe_name(variable),
                                                           describe_type(variable)};
    }
    const auto* constant = variable.getAttr<clang::CUDAConstantAttr>();
    if (constant && !constant->isImplicit()) {
      // Clang takes all of constant memory for unchanging, but the host writes to it.
      global.setConstant(variable.getType().isConstQualified());
    } else if (global.getAddressSpace() == llvm::NVPTXAS::ADDRESS_SPACE_CONST) {
      promoted_constants_.push_back(&global);
    }
  }

  void resolve(clang::ASTContext& context, std::size_t index) {
    const auto& name = context.Idents.get(fmt::format("{}{}", name_variable_prefix, index));
    const auto* variable =
        context.getTranslationUnitDecl()->lookup(&name).find_first<clang::VarDecl>();
    const clang::APValue* address = variable ? variable->evaluateValue() : nullptr;
    const clang::ValueDecl* target =
        address && address->isLValue()
            ? address->getLValueBase().dyn_cast<const clang::ValueDecl*>()
            : nullptr;
    const auto kernel = kernel_symbols_.find(target ? target->getCanonicalDecl() : nullptr);
    if (kernel != kernel_symbols_.end()) {
      unit_.symbols_by_expression[expressions_[index]] = kernel->second;
      return;
    }
    clang::DiagnosticsEngine& diagnostics = context.getDiagnostics();
    diagnostics.Report(diagnostics.getCustomDiagID(
        clang::DiagnosticsEngine::Error, "'%0' is not a __global__ function with a definition"))
        << expressions_[index];
  }

  clang::CodeGenerator& generator_;
  std::size_t source_index_;
  std::span<const std::string> expressions_;
  TranslationUnit& unit_;
  std::map<const clang::Decl*, std::string> kernel_symbols_;
  std::vector<llvm::GlobalVariable*> promoted_constants_;
};

class ConsumerAction : public clang::ASTFrontendAction {
 public:
  using Factory = std::function<std::unique_ptr<clang::ASTConsumer>()>;

  explicit ConsumerAction(Factory factory) : factory_(std::move(factory)) {}

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance&,
                                                        llvm::StringRef) override {
    return factory_();
  }

 private:
  Factory factory_;
};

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
    auto generator = clang::CreateLLVMCodeGen(*compiler, "program", context);
    auto collector = std::make_unique<Collector>(*generator, source_index, expressions, unit);
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    if (!dialect.parses_host_code)
      consumers.push_back(skip_host_code(*compiler, unit.needs_host_code));
    consumers.push_back(make_syntax_tree_adapter(request.is_checked));
    consumers.push_back(std::move(generator));
    consumers.push_back(std::move(collector));
    auto all = std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
    if (!dialect.parses_host_code) return all;
    return tolerate_host_errors(*compiler, *log, std::move(all));
  });
  compiler->ExecuteAction(action);
  unit.diagnostics = log->shown_text();
  unit.errors = log->shown_errors();
  return unit;
}

}  // namespace lanewise::frontend
