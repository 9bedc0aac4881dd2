#include "cpu/lower/link_library.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/Linker/Linker.h>

#include "abi/check.h"
#include "abi/grid_sync.h"
#include "analysis/texture_calls.h"
#include "cpu/ptx/mbarrier.h"
#include "ir/operations.h"
#include "ir/rewrite.h"
#include "lanewise/error.h"
#include "passes/load_kernel.h"
#include "passes/lower_launches.h"
#include "support/embed_file.h"
#include "widen/lane_ops.h"

// The bitcode of device/cpu. It defines the `__nv_*` functions that the device headers declare, and
// `nvvm_a_b` for an arithmetic intrinsic `llvm.nvvm.a.b`. The bodies are optimised and scalar. They
// call only each other, LLVM's generic intrinsics, SLEEF's `Sleef_finz_*purecfma` and libm.
LANEWISE_EMBED_FILE(lanewise_math, LANEWISE_BITCODE);

namespace lanewise::cpu {
namespace {

using namespace llvm;

bool is_defined_by_runtime(StringRef name) {
  return passes::is_in_device_runtime(name) ||
         is_contained<StringRef>({"vprintf", "__assertfail", "malloc", "free", abi::check_unset},
                                 name) ||
         protocol::is_grid_function(name);
}

// The name under which the library would define a function, if it is the library's to define.
std::optional<std::string> library_name(const Function& function) {
  StringRef name = function.getName();
  if (!function.isDeclaration() || function.use_empty() || is_defined_by_runtime(name)) return {};
  if (widen::lane_op(function.user_back()) || name == ptx::test_function) return {};
  if (!function.isIntrinsic()) return name.str();
  if (!ir::is_nvvm_intrinsic(function) || !function.doesNotAccessMemory() ||
      ir::has(function, ir::special_register)) {
    return {};
  }
  std::string stand_in = name.drop_front(StringRef("llvm.").size()).str();
  std::ranges::replace(stand_in, '.', '_');
  return stand_in;
}

void request_body(Function& function, const std::string& name, const Module& library) {
  const Function* body = library.getFunction(name);
  const bool found = body && !body->isDeclaration();
  if (function.isIntrinsic()) {
    if (!found) return;  // a later pass lowers or refuses it
    Module& module = *function.getParent();
    function.replaceAllUsesWith(
        module.getOrInsertFunction(name, function.getFunctionType()).getCallee());
  } else if (!found) {
    ir::refuse(*cast<Instruction>(function.user_back()),
               fmt::format("a call to the undefined function '{}'", demangle(name)));
  }
}

void mark_external_math_pure(Module& library) {
  for (Function& function : library) {
    if (!function.isDeclaration() || function.isIntrinsic() || function.doesNotReturn()) continue;
    function.removeFnAttr(Attribute::Convergent);
    function.setDoesNotThrow();
    function.setWillReturn();
    function.setNoSync();
    if (any_of(function.args(), [](Argument& a) { return a.getType()->isPointerTy(); })) continue;
    // Not speculatable, or the call for a rare case would be made every time.
    function.setDoesNotAccessMemory();
  }
}

// They keep within a texture's memory by themselves, and read descriptors that are in no buffer.
void exempt_textures_from_checks(Module& module) {
  for (Function& function : module) {
    if (!analysis::is_texture_function(function.getName())) continue;
    for (Instruction& instruction : instructions(function)) {
      if (isa<LoadInst, StoreInst>(instruction)) instruction.setNoSanitizeMetadata();
    }
  }
}

}  // namespace

void link_library(Module& module) {
  SmallVector<std::pair<Function*, std::string>> wanted;
  for (Function& function : module) {
    if (auto name = library_name(function)) wanted.emplace_back(&function, std::move(*name));
  }
  if (wanted.empty()) return;

  std::unique_ptr<Module> library = passes::open_bitcode(
      module.getContext(), std::string_view(lanewise_math_begin, lanewise_math_end));
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  for (const auto& [function, name] : wanted) request_body(*function, name, *library);
  mark_external_math_pure(*library);
  if (Linker::linkModules(module, std::move(library), Linker::LinkOnlyNeeded)) {
    throw InternalError("the CPU's math library does not link");
  }
  exempt_textures_from_checks(module);
}

}  // namespace lanewise::cpu
