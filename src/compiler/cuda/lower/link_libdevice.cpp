#include "cuda/lower/link_libdevice.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/MemoryBuffer.h>

#include <llvm/IR/InlineAsm.h>
#include "ir/source_line.h"
#include "lanewise/error.h"

namespace lanewise::cuda {
namespace {

using namespace llvm;

const CallInst* find_math_call(const Module& module) {
  for (const Function& function : module) {
    if (!function.isDeclaration() || !function.getName().starts_with("__nv_")) continue;
    for (const User* user : function.users()) {
      if (const auto* call = dyn_cast<CallInst>(user)) return call;
    }
  }
  return nullptr;
}

[[noreturn]] void refuse(const CallInst& call, std::string_view why) {
  throw CompileError(fmt::format("{}: error: '{}' {}", ir::source_line(call),
                                 call.getCalledOperand()->getName().drop_front(5).str(), why));
}

template <class T>
T check(Expected<T> value, const std::string& path) {
  if (value) return std::move(*value);
  throw CompileError(fmt::format("cannot read '{}': {}", path, toString(value.takeError())));
}

std::unique_ptr<Module> open_lazily(const std::string& path, const Module& user) {
  auto file = check(errorOrToExpected(MemoryBuffer::getFile(path, false, false)), path);
  auto library = check(getOwningLazyBitcodeModule(std::move(file), user.getContext()), path);
  library->setTargetTriple(user.getTargetTriple());
  library->setDataLayout(user.getDataLayout());
  return library;
}

// The library asks how it is being compiled. LLVM's own answers would make its square roots and
// divisions approximate.
void answer_queries(Module& module, int compute_capability) {
  Function* query = module.getFunction("__nvvm_reflect");
  if (!query) return;
  const auto* flush =
      mdconst::extract_or_null<ConstantInt>(module.getModuleFlag("nvvm-reflect-ftz"));
  for (User* user : make_early_inc_range(query->users())) {
    auto* call = cast<CallInst>(user);
    StringRef question;
    getConstantStringInfo(call->getArgOperand(0)->stripPointerCasts(), question);
    const int answer = StringSwitch<int>(question)
                           .Case("__CUDA_ARCH", compute_capability * 10)
                           .Case("__CUDA_FTZ", flush && !flush->isZero() ? 1 : 0)
                           .Case("__CUDA_PREC_SQRT", 1)
                           .Case("__CUDA_PREC_DIV", 1)
                           .Default(0);
    call->replaceAllUsesWith(ConstantInt::get(call->getType(), answer));
    call->eraseFromParent();
  }
}

// The library's assembly is plain arithmetic, but says too little for loops around it to unroll.
void mark_assembly_pure(Function& function) {
  for (Instruction& instruction : instructions(function)) {
    auto* call = dyn_cast<CallInst>(&instruction);
    if (!call || !call->isInlineAsm() || !call->doesNotAccessMemory()) continue;
    call->addFnAttr(Attribute::WillReturn);
    call->removeFnAttr(Attribute::Convergent);
  }
}

void make_private(Module& module, const StringSet<>& linked, const Function& kernel) {
  const Attribute denormals = kernel.getFnAttribute("denormal-fp-math-f32");
  for (const auto& name : linked) {
    GlobalValue* value = module.getNamedValue(name.getKey());
    if (!value || value->isDeclaration()) continue;
    value->setLinkage(GlobalValue::InternalLinkage);
    auto* function = dyn_cast<Function>(value);
    if (!function) continue;
    if (denormals.isValid()) function->addFnAttr(denormals);
    mark_assembly_pure(*function);
  }
}

}  // namespace

void lower_fast_tanh(Module& module, int compute_capability) {
  Function* fast = module.getFunction("__nv_fast_tanhf");
  if (!fast) return;
  FunctionType* type = fast->getFunctionType();
  Value* callee = compute_capability >= 75
                      ? InlineAsm::get(type, "tanh.approx.f32 $0, $1;", "=f,f", false)
                      : module.getOrInsertFunction("__nv_tanhf", type).getCallee();
  for (User* user : make_early_inc_range(fast->users())) {
    auto* call = cast<CallInst>(user);
    call->setCalledOperand(callee);
    call->setAttributes(fast->getAttributes());
  }
  fast->eraseFromParent();
}

void check_libdevice(const Module& module, const std::string& path) {
  const CallInst* call = find_math_call(module);
  if (!call || !path.empty()) return;
  refuse(*call,
         "needs NVIDIA's math library on a GPU, and libdevice.10.bc was not found. Set CUDA_HOME "
         "to a CUDA toolkit, or run `pip install nvidia-nvvm` in the active environment");
}

void link_libdevice(Function& kernel, const std::string& path, int compute_capability) {
  Module& module = *kernel.getParent();
  if (!find_math_call(module)) return;
  const auto adopt = [&](Module& into, const StringSet<>& linked) {
    make_private(into, linked, kernel);
  };
  if (Linker::linkModules(module, open_lazily(path, module), Linker::LinkOnlyNeeded, adopt)) {
    throw CompileError(fmt::format("cannot link '{}'", path));
  }
  if (const CallInst* missing = find_math_call(module)) refuse(*missing, "is not in " + path);
  answer_queries(module, compute_capability);
}

}  // namespace lanewise::cuda
