#include "frontend/generate_unit.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/MultiplexConsumer.h>

#include "frontend/clang/execution_spaces.h"
#include "frontend/clang/name_expression.h"
#include "frontend/describe.h"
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
    for (llvm::GlobalVariable& variable : module.globals()) {
      define_if_sized_and_shared(variable);
      variable.setSection("");
    }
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
      symbols_[kernel->getCanonicalDecl()] = symbol;
    }
  }

  void collect_variable(const clang::VarDecl& variable, llvm::GlobalVariable& global) {
    if (is_for_the_host(variable)) {
      symbols_[variable.getCanonicalDecl()] = global.getName();
      unit_.variables_by_symbol[global.getName().str()] = {
          describe_name(variable), describe_type(variable), global.getSection() == managed_section};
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
    const auto named = symbols_.find(target ? target->getCanonicalDecl() : nullptr);
    if (named != symbols_.end()) {
      unit_.symbols_by_expression[expressions_[index]] = named->second;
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
  std::map<const clang::Decl*, std::string> symbols_;
  std::vector<llvm::GlobalVariable*> promoted_constants_;
};

}  // namespace

std::unique_ptr<clang::ASTConsumer> generate_unit(clang::CompilerInstance& compiler,
                                                  const UnitRequest& request,
                                                  llvm::LLVMContext& context, TranslationUnit& unit,
                                                  std::unique_ptr<clang::ASTConsumer> first) {
  auto generator = clang::CreateLLVMCodeGen(compiler, "program", context);
  auto collector =
      std::make_unique<Collector>(*generator, request.source_index, request.expressions, unit);
  std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
  if (first) consumers.push_back(std::move(first));
  consumers.push_back(make_syntax_tree_adapter(request.is_checked));
  consumers.push_back(std::move(generator));
  consumers.push_back(std::move(collector));
  return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
}

}  // namespace lanewise::frontend
