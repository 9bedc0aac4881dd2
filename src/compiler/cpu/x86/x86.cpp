#include "cpu/x86/x86.h"

#include <llvm/ExecutionEngine/JITLink/x86_64.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

#include <mutex>

#include "lanewise/error.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;

bool has(const TargetMachine& machine, const char* feature) {
  return machine.getMCSubtargetInfo()->checkFeatures(feature);
}

std::unique_ptr<TargetMachine> create_machine(const protocol::CpuTarget& target) {
  static std::once_flag registered;
  std::call_once(registered, [] {
    InitializeNativeTarget();
    InitializeNativeTargetAsmPrinter();
  });
  const Triple triple("x86_64-unknown-linux-gnu");
  std::string problem;
  const Target* x86 = TargetRegistry::lookupTarget(triple, problem);
  if (!x86) throw InternalError(problem);
  TargetOptions options;
  options.AllowFPOpFusion = FPOpFusion::Strict;
  options.TrapUnreachable = true;
  return std::unique_ptr<TargetMachine>(x86->createTargetMachine(
      triple, target.level, target.features, options, Reloc::PIC_, CodeModel::Small));
}

// "Sleef_finz_sinf1_u10purecfma" is sine of floats, for 1 lane, to 1.0 ULP, in plain C with FMA.
struct SleefName {
  StringRef function;  // ends in the type's letter
  StringRef accuracy;

  static std::optional<SleefName> parse(StringRef name) {
    if (!name.consume_front("Sleef_finz_") || !name.consume_back("purecfma")) return {};
    const auto [function, accuracy] = name.rsplit("1_");
    return SleefName{function, accuracy};
  }

  unsigned lanes_in(unsigned bits) const { return bits / (function.ends_with("f") ? 32 : 64); }

  // The "finz" functions agree bit for bit at every width, as do the "cinz" ones, which need no
  // FMA.
  std::string spelled(std::string_view family, unsigned lanes, std::string_view extension) const {
    return fmt::format("Sleef_{}_{}{}_{}{}", family, function.str(), lanes, accuracy.str(),
                       extension);
  }
};

std::optional<VectorFunction> vector_math(StringRef scalar_name, unsigned register_bits,
                                          bool has_fma) {
  const auto name = SleefName::parse(scalar_name);
  if (!name) return {};
  const unsigned lanes = name->lanes_in(register_bits);
  if (!has_fma) return VectorFunction{name->spelled("cinz", lanes, "sse2"), lanes};
  const char* extension = register_bits == 512   ? "avx512f"
                          : register_bits == 256 ? "avx2"
                                                 : "avx2128";
  return VectorFunction{name->spelled("finz", lanes, extension), lanes};
}

}  // namespace

TargetMachine& target_machine(const protocol::CpuTarget& target) {
  thread_local std::map<std::string, std::unique_ptr<TargetMachine>> machines;
  std::unique_ptr<TargetMachine>& machine = machines[target.level + target.features];
  if (!machine) machine = create_machine(target);
  return *machine;
}

VectorTarget vector_target(const protocol::CpuTarget& target) {
  TargetMachine& machine = target_machine(target);
  const bool avx512 = has(machine, "+avx512f");
  const unsigned bits = avx512 ? 512 : has(machine, "+avx2") ? 256 : 128;
  return {.register_bits = bits,
          .registers = avx512 ? 32U : 16U,
          .has_mask_registers = avx512,
          .has_fast_gather = has(machine, "+fast-gather"),
          .vector_function =
              [bits, fma = target.has_fma](StringRef name) { return vector_math(name, bits, fma); },
          .machine = &machine,
          .permute = avx512        ? Intrinsic::ID{Intrinsic::x86_avx512_permvar_si_512}
                     : bits == 256 ? Intrinsic::ID{Intrinsic::x86_avx2_permd}
                                   : Intrinsic::ID{Intrinsic::not_intrinsic}};
}

void set_target_attributes(Function& function) {
  function.addFnAttr("prefer-vector-width", "512");
  function.addFnAttr("min-legal-vector-width", "512");
  // A large frame must not step over the stack's guard.
  function.addFnAttr("probe-stack", "inline-asm");
}

void select_scalar_math(Module& module, const protocol::CpuTarget& target) {
  if (target.has_fma) return;
  for (Function& function : module) {
    if (const auto name = SleefName::parse(function.getName())) {
      function.setName(name->spelled("cinz", 1, "purec"));
    }
  }
}

void fence_masked_stores(Module& module, const TargetMachine& machine) {
  if (!has(machine, "+avx512f")) return;
  for (Function& intrinsic : module) {
    if (intrinsic.getIntrinsicID() != Intrinsic::masked_store) continue;
    Type* type = intrinsic.getArg(0)->getType();
    if (!type->isIntOrIntVectorTy() || type->getScalarSizeInBits() == 64) continue;
    for (User* user : intrinsic.users()) {
      IRBuilder<> builder(cast<CallInst>(user));
      // The fence costs nothing, but takes only floating-point numbers.
      const unsigned bits = type->getPrimitiveSizeInBits();
      Type* part = bits % 32 == 0 ? builder.getFloatTy() : builder.getHalfTy();
      Type* floats = FixedVectorType::get(part, bits / part->getScalarSizeInBits());
      Value* fenced =
          builder.CreateArithmeticFence(builder.CreateBitCast(user->getOperand(0), floats), floats);
      user->setOperand(0, builder.CreateBitCast(fenced, type));
    }
  }
}

bool is_absolute_pointer(const jitlink::Edge& edge) {
  return edge.getKind() == jitlink::x86_64::Pointer64;
}

void weaken_fences_beside_locks(Module& module) {
  // Other atomics may be buffered or merged, and those in shared memory take no lock.
  const auto is_locked = [](const Instruction* access) {
    const auto* update = dyn_cast_or_null<AtomicRMWInst>(access);
    return (update ? update->getOperation() == AtomicRMWInst::Xchg
                   : isa_and_nonnull<AtomicCmpXchgInst>(access)) &&
           isa<Argument>(getUnderlyingObject(access->getOperand(0)));
  };
  for (Function& function : module) {
    for (Instruction& instruction : instructions(function)) {
      auto* fence = dyn_cast<FenceInst>(&instruction);
      if (!fence) continue;
      const Instruction* after = fence->getNextNode();
      while (after && !after->mayReadOrWriteMemory()) after = after->getNextNode();
      const Instruction* before = fence;
      do {
        const BasicBlock* earlier = before->getParent()->getSinglePredecessor();
        before = before->getPrevNode() ? before->getPrevNode()
                 : earlier             ? &earlier->back()
                                       : nullptr;
      } while (before && !before->mayReadOrWriteMemory());
      if (is_locked(after) || is_locked(before)) fence->setSyncScopeID(SyncScope::SingleThread);
    }
  }
}

}  // namespace lanewise::cpu
