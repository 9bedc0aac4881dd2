#include "passes/lower_launches.h"

#include <llvm/IR/ConstantRange.h>

#include "abi/nested/records.h"
#include "ir/source_line.h"
#include "lanewise/error.h"
#include "passes/hidden_parameters.h"
#include "passes/number_functions.h"

namespace lanewise::passes {
namespace {

using namespace llvm;
using protocol::KernelInfo;

constexpr StringRef buffer_function = "cudaGetParameterBuffer";
constexpr StringRef error_function = "__lanewise_last_error";
constexpr StringRef launch_function = "__lanewise_nested_launch";

constexpr std::uint64_t max_argument_bytes = 4096;  // as in CUDA

enum LaunchOperand {
  kernel_operand = 2,
  arguments_operand,
  block_operand = 7,
  shared_operand = 10,
  argument_bytes_operand,
  max_threads_operand,
};

struct Site {
  std::vector<const KernelInfo*> kernels;  // that it may launch
  std::uint32_t threads;
  std::uint32_t shared_bytes;
  bool repeats_block;  // its block is the caller's
};

using Sites = std::multimap<const Function*, Site>;

SmallVector<CallInst*> calls_of(const Module& module, StringRef name) {
  SmallVector<CallInst*> calls;
  if (Function* function = module.getFunction(name)) {
    for (User* user : function->users()) calls.push_back(cast<CallInst>(user));
  }
  return calls;
}

[[noreturn]] void refuse(const CallInst& call) {
  throw CompileError(fmt::format(
      "{}: error: cudaLaunchDevice needs a buffer of constant size from cudaGetParameterBuffer in "
      "the same function; or launch with <<<>>>",
      ir::source_line(call)));
}

AllocaInst* add_local(Function& function, llvm::Type* type) {
  return new AllocaInst(type, 0, "", function.getEntryBlock().begin());
}

void gather_arguments_on_stack(Module& module) {
  for (CallInst* call : calls_of(module, buffer_function)) {
    const auto* bytes = dyn_cast<ConstantInt>(call->getArgOperand(1));
    if (!bytes) refuse(*call);
    AllocaInst* buffer = add_local(
        *call->getFunction(),
        ArrayType::get(llvm::Type::getInt8Ty(module.getContext()), bytes->getZExtValue()));
    buffer->setAlignment(Align(64));  // as Clang assumes
    call->replaceAllUsesWith(buffer);
    call->eraseFromParent();
  }
}

std::uint32_t greatest_value(const Value* value, std::uint32_t limit) {
  return computeConstantRange(value, /*ForSigned=*/false).getUnsignedMax().getLimitedValue(limit);
}

// A launch through a pointer may be of any kernel whose arguments are as long.
std::vector<const KernelInfo*> find_targets(const CallInst& call, std::uint64_t bytes,
                                            const std::vector<KernelInfo>& kernels) {
  using namespace PatternMatch;
  std::uint64_t number = 0;
  const bool is_direct =
      match(call.getArgOperand(kernel_operand), m_IntToPtr(m_ConstantInt(number)));
  std::vector<const KernelInfo*> targets;
  for (const KernelInfo& kernel : kernels) {
    if (is_direct ? function_number(kernel.symbol) == number
                  : alignTo(kernel.signature.argument_bytes, 8) == alignTo(bytes, 8)) {
      targets.push_back(&kernel);
    }
  }
  return targets;
}

// The child runs after the thread and the block that own such memory have ended.
void reject_short_lived_pointers(const CallInst& call, const AllocaInst& arguments) {
  for (const Instruction& instruction : instructions(call.getFunction())) {
    const auto* store = dyn_cast<StoreInst>(&instruction);
    if (!store || !store->getValueOperand()->getType()->isPointerTy() ||
        getUnderlyingObject(store->getPointerOperand()) != &arguments) {
      continue;
    }
    const Value* target = getUnderlyingObject(store->getValueOperand());
    const bool is_local = isa<AllocaInst>(target);
    if (is_local || target->getType()->getPointerAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED) {
      throw CompileError(fmt::format(
          "{}: error: a pointer to {} memory cannot be passed to a launch; use global memory",
          ir::source_line(call), is_local ? "local" : "shared"));
    }
  }
}

Site complete_launch(CallInst& call, const std::vector<KernelInfo>& kernels) {
  const auto* buffer = dyn_cast<AllocaInst>(call.getArgOperand(arguments_operand));
  if (!buffer && !isa<ConstantPointerNull>(call.getArgOperand(arguments_operand))) refuse(call);
  const std::uint64_t bytes = buffer ? *buffer->getAllocationSize(call.getDataLayout()) : 0;
  if (bytes > max_argument_bytes) {
    throw CompileError(
        fmt::format("{}: error: the launch has {} bytes of arguments; the limit is {}",
                    ir::source_line(call), bytes, max_argument_bytes));
  }
  if (buffer) reject_short_lived_pointers(call, *buffer);
  Site site{.kernels = find_targets(call, bytes, kernels),
            .threads = 1,
            .shared_bytes =
                greatest_value(call.getArgOperand(shared_operand), nested::max_child_shared_bytes),
            .repeats_block = true};

  std::uint32_t max_threads = nested::max_child_threads;
  if (site.kernels.size() == 1 && site.kernels[0]->signature.max_threads_per_block != 0) {
    max_threads = std::min<int>(max_threads, site.kernels[0]->signature.max_threads_per_block);
  }
  constexpr std::array own_extents{Intrinsic::nvvm_read_ptx_sreg_ntid_x,
                                   Intrinsic::nvvm_read_ptx_sreg_ntid_y,
                                   Intrinsic::nvvm_read_ptx_sreg_ntid_z};
  for (const auto [axis, own] : enumerate(own_extents)) {
    const Value* extent = call.getArgOperand(block_operand + axis);
    const std::uint32_t bound = greatest_value(extent, max_threads);
    const auto* read = dyn_cast<IntrinsicInst>(extent);
    site.threads = std::min(site.threads * bound, max_threads);
    site.repeats_block &= bound == 1 || (read && read->getIntrinsicID() == own);
  }

  IRBuilder<> constants(&call);
  call.setArgOperand(argument_bytes_operand, constants.getInt32(bytes));
  call.setArgOperand(max_threads_operand, constants.getInt32(max_threads));
  return site;
}

bool is_runtime_call(const Function* function) {
  return function->getName().starts_with(runtime_prefix);
}

protocol::Family find_family(const Module& module, Function& root, const Sites& sites) {
  protocol::Family family{.id = nested::kernel_id(function_number(root.getName()))};
  SetVector<const KernelInfo*> children;
  const auto visit = [&](Function& kernel, protocol::BlockBounds& bounds, bool is_root) {
    for (const Function* function : functions_reached(kernel)) {
      for (const auto& [_, site] : make_range(sites.equal_range(function))) {
        children.insert_range(site.kernels);
        bounds.shared_bytes = std::max(bounds.shared_bytes, site.shared_bytes);
        if (is_root || !site.repeats_block) bounds.threads = std::max(bounds.threads, site.threads);
      }
    }
  };
  visit(root, family.first_blocks, true);
  for (std::size_t i = 0; i < children.size(); ++i) {
    const std::string& symbol = children[i]->symbol;
    const Signature& signature = children[i]->signature;
    visit(*module.getFunction(symbol), family.later_blocks, false);
    family.children.push_back({nested::kernel_id(function_number(symbol)), symbol, signature.name,
                               signature.argument_bytes});
  }
  return family;
}

void give_threads_last_errors(Module& module) {
  if (calls_of(module, error_function).empty()) return;
  const PassedValue errors = pass_down(module, [](Function& kernel) {
    AllocaInst* error = add_local(kernel, llvm::Type::getInt32Ty(kernel.getContext()));
    IRBuilder<> builder(error->getNextNode());
    builder.CreateStore(builder.getInt32(0), error);
    return error;
  });
  for (CallInst* call : calls_of(module, error_function)) {
    call->replaceAllUsesWith(errors.lookup(call->getFunction()));
    call->eraseFromParent();
  }
}

}  // namespace

bool is_in_device_runtime(StringRef name) {
  return name.starts_with(runtime_prefix) || name == buffer_function || name == error_function;
}

bool calls_device_runtime(const Module& module) {
  return any_of(module, [](const Function& function) {
    return is_runtime_call(&function) && !function.use_empty();
  });
}

SetVector<Function*> functions_reached(Function& start) {
  SetVector<Function*> reached;
  reached.insert(&start);
  for (std::size_t i = 0; i < reached.size(); ++i) {
    for (Instruction& instruction : instructions(reached[i])) {
      const auto* call = dyn_cast<CallInst>(&instruction);
      if (call && call->getCalledFunction()) reached.insert(call->getCalledFunction());
    }
  }
  return reached;
}

bool lower_launches(Module& module, std::vector<KernelInfo>& kernels) {
  give_threads_last_errors(module);
  gather_arguments_on_stack(module);
  if (!calls_device_runtime(module)) return false;
  Sites sites;
  bool follows_pointers = false;
  for (CallInst* call : calls_of(module, launch_function)) {
    follows_pointers |= !isa<Constant>(call->getArgOperand(kernel_operand));
    sites.emplace(call->getFunction(), complete_launch(*call, kernels));
  }
  for (KernelInfo& kernel : kernels) {
    Function& function = *module.getFunction(kernel.symbol);
    if (any_of(functions_reached(function), is_runtime_call)) {
      kernel.family = find_family(module, function, sites);
    }
  }
  std::erase_if(kernels, [](const KernelInfo& kernel) {
    return kernel.signature.name.starts_with("__lanewise::");
  });
  return follows_pointers;
}

}  // namespace lanewise::passes
