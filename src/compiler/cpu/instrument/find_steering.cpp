#include "cpu/instrument/find_steering.h"

#include <llvm/Analysis/IteratedDominanceFrontier.h>

#include <set>

#include "abi/check.h"
#include "abi/cpu.h"
#include "cpu/lower/lower_cooperation.h"
#include "ir/operations.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;
using protocol::CheckSite;
using Bytes = protocol::Steering::Bytes;

StringRef callee_of(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call && call->getCalledFunction() ? call->getCalledFunction()->getName() : "";
}

SmallVector<const Value*> objects_of(const Value* address) {
  SmallVector<const Value*> objects;
  getUnderlyingObjects(address, objects, nullptr, /*MaxLookup=*/0);
  return objects;
}

const Value* written_by(const Instruction& write) {
  return write.getOperand(isa<StoreInst>(write) ? 1 : 0);
}

// Locals, shared memory and the binary's constants, whose contents only the kernel decides.
bool is_own_memory(const Value* object) { return isa<AllocaInst, GlobalVariable>(object); }

// Where values lie in the packed arguments.
class Places {
 public:
  explicit Places(ArrayRef<PackedParameter> parameters) : parameters_(parameters) {}

  bool is_struct(const Value* object) const {
    const auto* parameter = dyn_cast<Argument>(object);
    return parameter && parameters_[parameter->getArgNo()].by_reference;
  }
  Bytes of(const Argument& parameter) const {
    const std::uint64_t bytes =
        is_struct(&parameter)
            ? parameter.getDereferenceableBytes()
            : parameter.getParent()->getDataLayout().getTypeStoreSize(parameter.getType());
    return {static_cast<std::uint32_t>(parameters_[parameter.getArgNo()].offset),
            static_cast<std::uint32_t>(bytes)};
  }
  // Of a parameter, or of a load from a fixed place in one.
  std::optional<Bytes> of_value(const Value* value) const {
    if (const auto* parameter = dyn_cast<Argument>(value)) return of(*parameter);
    const auto* load = dyn_cast<LoadInst>(value);
    if (!load) return std::nullopt;
    APInt offset(64, 0);
    const Value* base = load->getPointerOperand()->stripAndAccumulateConstantOffsets(
        load->getDataLayout(), offset, /*AllowNonInbounds=*/true);
    if (!is_struct(base)) return std::nullopt;
    const Bytes whole = of(*cast<Argument>(base));
    const std::uint32_t count = load->getDataLayout().getTypeStoreSize(load->getType());
    if (count > whole.count || offset.ugt(whole.count - count)) return std::nullopt;
    return Bytes{static_cast<std::uint32_t>(whole.offset + offset.getZExtValue()), count};
  }

 private:
  ArrayRef<PackedParameter> parameters_;
};

// Marks backwards from the checker's calls, through operands, memory and control dependence, as
// aggressive dead code elimination does.
class Slice {
 public:
  Slice(Function& kernel, const Places& places, const DenseMap<const Use*, CheckSite*>& sites)
      : kernel_(kernel), places_(places), sites_(sites), post_dominators_(kernel) {}

  std::optional<protocol::Steering> run() {
    for (Instruction& instruction : instructions(kernel_)) add_root(instruction);
    while (is_possible_ && !(work_.empty() && new_blocks_.empty())) {
      while (!work_.empty()) follow(*work_.pop_back_val());
      ReverseIDFCalculator frontier(post_dominators_);
      const auto blocks = std::exchange(new_blocks_, {});
      frontier.setDefiningBlocks(blocks);
      SmallVector<BasicBlock*> deciding;
      frontier.calculate(deciding);
      for (BasicBlock* block : deciding) add(block->getTerminator());
    }
    return is_possible_ ? std::optional(steering_) : std::nullopt;
  }

 private:
  void add_root(Instruction& instruction) {
    const StringRef callee = callee_of(instruction);
    // The checker does not hear of writes to surfaces.
    if (instruction.hasMetadata(LLVMContext::MD_nosanitize) &&
        isa<StoreInst, AtomicRMWInst>(instruction))
      is_possible_ &= all_of(objects_of(written_by(instruction)), is_own_memory);
    // Signals, and updates whose results are used, depend on the order of the threads.
    if (const auto* update = dyn_cast<AtomicRMWInst>(&instruction)) {
      is_possible_ &= update->use_empty() && update->getOperation() != AtomicRMWInst::Xchg;
    } else if (instruction.isAtomic() || instruction.isVolatile()) {
      is_possible_ = false;
    } else if (is_cooperation(instruction)) {
      add_block(instruction.getParent());
      const auto& call = cast<CallInst>(instruction);
      const bool has_mask = ir::has(call, ir::takes_mask);
      const unsigned data = has_mask && ir::is_reduction(ir::op_of(call)) ? 0 : 1;
      for (const Use& operand : call.args()) {
        if (operand.getOperandNo() != data) add(operand);
      }
    } else if (callee.starts_with("lanewise_check_")) {
      if (callee != abi::check_iteration) add(&instruction);
    } else if (isa<CallInst>(instruction) && !isa<IntrinsicInst>(instruction) &&
               instruction.mayWriteToMemory()) {
      is_possible_ &= callee == abi::pause || callee == abi::trap || callee == "__assertfail";
    }
  }

  void add_block(BasicBlock* block) {
    if (blocks_.insert(block).second) new_blocks_.insert(block);
  }
  void add(Value* value) {
    if (isa<Instruction, Argument>(value) && values_.insert(value).second) work_.push_back(value);
  }

  void follow(Value& value) {
    if (places_.is_struct(&value)) return;
    if (const auto place = places_.of_value(&value)) return steering_.arguments.push_back(*place);
    auto& instruction = cast<Instruction>(value);
    add_block(instruction.getParent());
    for (Value* operand : instruction.operands()) add(operand);
    if (auto* phi = dyn_cast<PHINode>(&instruction)) {
      for (BasicBlock* from : phi->blocks()) add(from->getTerminator());
    } else if (isa<LoadInst>(instruction)) {
      follow_read(instruction.getOperandUse(0));
    } else if (auto* copy = dyn_cast<MemTransferInst>(&instruction)) {
      follow_read(copy->getRawSourceUse());
    } else if (callee_of(instruction) == abi::pause) {
      is_possible_ = false;
    }
  }

  void follow_read(const Use& address) {
    for (const Value* object : objects_of(address)) {
      if (places_.is_struct(object)) {
        steering_.arguments.push_back(places_.of(*cast<Argument>(object)));
      } else if (is_own_memory(object)) {
        follow_writes(object);
      } else if (CheckSite* site = sites_.lookup(&address)) {
        site->steers = true;
      } else {
        is_possible_ = false;
      }
    }
  }

  void follow_writes(const Value* object) {
    const auto* global = dyn_cast<GlobalVariable>(object);
    if ((global && global->isConstant()) || !objects_.insert(object).second) return;
    for (Instruction& write : instructions(kernel_)) {
      if (!isa<StoreInst, MemIntrinsic, AtomicRMWInst>(write)) continue;
      const auto may_be_it = [&](const Value* other) {
        return other == object || !(is_own_memory(other) || places_.of_value(other));
      };
      if (any_of(objects_of(written_by(write)), may_be_it)) add(&write);
    }
  }

  Function& kernel_;
  const Places& places_;
  const DenseMap<const Use*, CheckSite*>& sites_;
  PostDominatorTree post_dominators_;
  protocol::Steering steering_;
  bool is_possible_ = true;
  DenseSet<const Value*> values_, objects_;
  SmallVector<Value*> work_;
  SmallPtrSet<BasicBlock*, 16> blocks_, new_blocks_;
};

std::optional<std::vector<std::uint32_t>> find_written_pointers(
    const Places& places, const DenseMap<const Use*, CheckSite*>& sites) {
  std::set<std::uint32_t> offsets;
  for (const auto [address, site] : sites) {
    if (site->effect == CheckSite::Effect::read) continue;
    for (const Value* object : objects_of(*address)) {
      if (is_own_memory(object) || places.is_struct(object)) continue;
      const auto place = places.of_value(object);
      if (!place) return std::nullopt;
      offsets.insert(place->offset);
    }
  }
  return std::vector(offsets.begin(), offsets.end());
}

}  // namespace

void find_steering(Function& kernel, ArrayRef<PackedParameter> parameters,
                   const Redirections& accesses, protocol::CheckTables& tables) {
  if (count_if(*kernel.getParent(), std::not_fn(&Function::isDeclaration)) > 1) return;
  DenseMap<const Use*, CheckSite*> sites;
  for (const auto [address, report] : accesses) {
    sites[address] = &tables.sites[cast<ConstantInt>(report->getArgOperand(0))->getZExtValue()];
  }
  const Places places(parameters);
  tables.steering = Slice(kernel, places, sites).run();
  tables.written_pointers = find_written_pointers(places, sites);
}

}  // namespace lanewise::cpu
