#include "fusion/model/kernel_code.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Demangle/Demangle.h>

#include "analysis/loop_analyses.h"
#include "analysis/parameters.h"
#include "fusion/model/building.h"
#include "ir/control_edits.h"
#include "passes/inline_calls.h"
#include "passes/pass_variables.h"
#include "passes/pipeline.h"
#include "widen/normalize.h"
#include "widen/unroll_fully.h"

namespace lanewise::fusion {
namespace {

using namespace llvm;

std::string short_name(const std::string& symbol) {
  ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(symbol.c_str())) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> name(
      demangler.getFunctionBaseName(nullptr, nullptr), &std::free);
  return name ? name.get() : symbol;
}

void forget_claims(Function& kernel) {
  for (Argument& parameter : kernel.args()) parameter.removeAttr(Attribute::NoAlias);
  for (Instruction& instruction : make_early_inc_range(instructions(kernel))) {
    instruction.dropUnknownNonDebugMetadata({LLVMContext::MD_loop, LLVMContext::MD_prof});
    if (isa<AssumeInst, NoAliasScopeDeclInst, LifetimeIntrinsic>(instruction)) {
      instruction.eraseFromParent();
    }
  }
}

void copy_written_structs(Function& kernel) {
  for (Argument& parameter : kernel.args()) {
    if (parameter.hasByValAttr() && !analysis::is_only_loaded(parameter))
      ir::copy_to_local(parameter);
  }
}

// An assignment of a small struct becomes loads and stores, whose values can be forwarded.
void expand_struct_assignment(MemIntrinsic& call) {
  const auto* length = dyn_cast<ConstantInt>(call.getLength());
  const auto* copy = dyn_cast<MemTransferInst>(&call);
  if (!length || call.isVolatile() || isa<AllocaInst>(getUnderlyingObject(call.getRawDest())))
    return;
  const Align to = call.getDestAlign().valueOrOne();
  const Align from = copy ? copy->getSourceAlign().valueOrOne() : to;
  const Align unit = commonAlignment(std::min({to, from, Align(4)}), length->getZExtValue());
  if (length->getZExtValue() <= widen::max_unrolled_parts * unit.value())
    widen::expand_memory_call(call, unit);
}

// Whether an address moves with the loop by more than one index at a time.
bool jumps(const SCEV* address, const Loop& loop, ScalarEvolution& evolution) {
  constexpr unsigned max_step = 16;
  return SCEVExprContains(address, [&](const SCEV* part) {
    const auto* recurrence = dyn_cast<SCEVAddRecExpr>(part);
    if (!recurrence || recurrence->getLoop() != &loop) return false;
    const auto* step = dyn_cast<SCEVConstant>(recurrence->getStepRecurrence(evolution));
    return !step || step->getAPInt().abs().ugt(max_step);
  });
}

// The loads and stores whose addresses change in the loop, each with its address.
SmallVector<std::pair<Instruction*, Value*>> moving_accesses(const Loop& loop) {
  SmallVector<std::pair<Instruction*, Value*>> accesses;
  for (BasicBlock* block : loop.blocks()) {
    for (Instruction& instruction : *block) {
      Value* pointer = getLoadStorePointerOperand(&instruction);
      if (pointer && !loop.isLoopInvariant(pointer)) accesses.emplace_back(&instruction, pointer);
    }
  }
  return accesses;
}

// A short loop over a local array or an argument's, whose entries become values once it is
// unrolled. One that jumps through memory is better seen as a loop over elements, unless it holds
// pointers.
bool walks_small_array(const Loop& loop, ScalarEvolution& evolution, unsigned count) {
  constexpr unsigned max_header_runs = 17;
  bool has_array = false;
  bool has_pointers = false;
  bool has_jumps = false;
  for (const auto& [access, pointer] : moving_accesses(loop)) {
    const Value* base = getUnderlyingObject(pointer);
    const auto* parameter = dyn_cast<Argument>(base);
    if (isa<AllocaInst>(base) || (parameter && parameter->hasByValAttr())) {
      has_array = true;
      has_pointers |= getLoadStoreType(access)->isPointerTy();
    } else {
      has_jumps |= jumps(evolution.getSCEV(pointer), loop, evolution);
    }
  }
  return count <= max_header_runs && (has_pointers || (has_array && !has_jumps));
}

// A loop over the components of each thread's cell, such as the directions of a lattice, which
// looks each up in a __constant__ table and stores it in a plane of its own. Were its iterations
// elements, what they share would be computed again for each.
bool walks_components(const Loop& loop, ScalarEvolution& evolution, unsigned count) {
  constexpr unsigned max_header_runs = 28;
  bool has_table = false;
  bool has_planes = false;
  for (const auto& [access, pointer] : moving_accesses(loop)) {
    const auto* parameter = dyn_cast<Argument>(getUnderlyingObject(pointer));
    has_table |= parameter && parameter->hasAttribute(passes::constant_memory_attribute);
    has_planes |= isa<StoreInst>(access) && jumps(evolution.getSCEV(pointer), loop, evolution);
  }
  return count <= max_header_runs && has_table && has_planes;
}

// An optional array, as in `row = p ? p + offset : nullptr`, then has one base or none.
void settle_null_tests(Function& flat, ArrayRef<Input> inputs,
                       const protocol::PackedArguments& arguments) {
  for (const auto [input, parameter] : zip_first(inputs, flat.args())) {
    if (!parameter.getType()->isPointerTy() || input.by_value || !input.variable.empty()) continue;
    if (arguments.pointers.contains(input.place)) parameter.addAttr(Attribute::NonNull);
    if (is_null(arguments, input.place))
      parameter.replaceAllUsesWith(Constant::getNullValue(parameter.getType()));
  }
  // No address in a buffer is null.
  const auto settle = [](Instruction& instruction) {
    auto* test = dyn_cast<ICmpInst>(&instruction);
    if (!test || !test->isEquality() || !isa<ConstantPointerNull>(test->getOperand(1)) ||
        test->use_empty())
      return false;
    const auto* base = dyn_cast<Argument>(getUnderlyingObject(test->getOperand(0)));
    if (!base || !base->hasNonNullAttr()) return false;
    test->replaceAllUsesWith(
        ConstantInt::getBool(test->getType(), test->getPredicate() == CmpInst::ICMP_NE));
    return true;
  };
  passes::run_pipeline(flat, "instsimplify,simplifycfg");
  while (count_if(instructions(flat), settle) > 0)
    passes::run_pipeline(flat, "instsimplify,simplifycfg");
}

// Gathers the values that become parameters, and then moves the kernel's body to a new function.
class Flattener {
 public:
  explicit Flattener(Function& kernel) : kernel_(kernel), layout_(kernel.getDataLayout()) {}

  void add_parameters(ArrayRef<std::string> variables,
                      const std::map<std::string, std::uint32_t>& constants) {
    const unsigned declared = kernel_.arg_size() - variables.size();
    std::uint32_t place = 0;
    for (Argument& parameter : make_range(kernel_.arg_begin(), kernel_.arg_begin() + declared)) {
      const bool is_struct = parameter.hasByValAttr();
      llvm::Type* type = is_struct ? parameter.getParamByValType() : parameter.getType();
      const Align alignment = layout_.getValueOrABITypeAlignment(
          is_struct ? parameter.getParamAlign() : MaybeAlign(), type);
      place = alignTo(place, alignment);
      const std::uint32_t size = layout_.getTypeAllocSize(type);
      if (is_struct) add_fields(parameter, place, size);
      if (!is_struct || has_real_use(parameter)) {
        add(parameter, {place, size, is_struct ? MaybeAlign(alignment) : MaybeAlign()});
      }
      place += size;
    }
    for (const auto [index, symbol] : enumerate(variables)) {
      Argument& address = *kernel_.getArg(declared + index);
      if (constants.contains(symbol))
        add_fields(address, constants.at(symbol), address.getDereferenceableBytes());
      if (!has_real_use(address)) continue;
      add(address, {.variable = symbol});
      uses_constant_memory |= kernel_.getAttributes().hasParamAttr(
          address.getArgNo(), passes::constant_memory_attribute);
    }
  }

  bool uses_constant_memory = false;

  Function& finish(std::vector<Input>& inputs) {
    SmallVector<llvm::Type*> types = map_to_vector(values_, [](Value* v) { return v->getType(); });
    types.append(analysis::register_count, llvm::Type::getInt32Ty(kernel_.getContext()));
    Function& flat = move_body(kernel_, types);
    for (const auto [value, input, parameter] : zip(values_, inputs_, flat.args())) {
      value->replaceAllUsesWith(&parameter);
      if (auto* load = dyn_cast<LoadInst>(value)) load->eraseFromParent();
      if (input.by_value) {
        parameter.addAttr(Attribute::get(flat.getContext(), analysis::by_value_attribute));
      }
    }
    for (Instruction& instruction : make_early_inc_range(instructions(flat))) {
      const auto* call = dyn_cast<IntrinsicInst>(&instruction);
      const auto* found = find(special_registers, call ? call->getIntrinsicID() : 0);
      if (found == special_registers.end()) continue;
      instruction.replaceAllUsesWith(
          flat.getArg(values_.size() + (found - special_registers.begin())));
      instruction.eraseFromParent();
    }
    for (Argument& old : kernel_.args()) old.replaceAllUsesWith(PoisonValue::get(old.getType()));
    kernel_.eraseFromParent();
    inputs = std::move(inputs_);
    return flat;
  }

 private:
  void add(Value& value, Input input) {
    values_.push_back(&value);
    inputs_.push_back(std::move(input));
  }

  void add_fields(Argument& parameter, std::uint32_t place, std::uint32_t size) {
    std::map<std::pair<std::uint64_t, llvm::Type*>, LoadInst*> fields;
    for (Instruction& instruction : make_early_inc_range(instructions(kernel_))) {
      auto* load = dyn_cast<LoadInst>(&instruction);
      if (!load || !load->getType()->isSingleValueType()) continue;
      std::int64_t offset = 0;
      if (GetPointerBaseWithConstantOffset(load->getPointerOperand(), offset, layout_) !=
          &parameter) {
        continue;
      }
      const std::uint32_t bytes = layout_.getTypeStoreSize(load->getType());
      if (offset < 0 || offset + bytes > size || !isPowerOf2_32(bytes) || bytes > 8) continue;
      const auto [first, is_new] = fields.try_emplace({offset, load->getType()}, load);
      if (is_new) {
        add(*load, {static_cast<std::uint32_t>(place + offset), bytes});
      } else {
        load->replaceAllUsesWith(first->second);
        load->eraseFromParent();
      }
    }
  }

  bool has_real_use(Value& pointer) const {
    return any_of(pointer.users(), [&](User* user) {
      return isa<GetElementPtrInst, AddrSpaceCastInst>(user) ? has_real_use(*user)
                                                             : !is_contained(values_, user);
    });
  }

  Function& kernel_;
  const DataLayout& layout_;
  SmallVector<Value*> values_;
  std::vector<Input> inputs_;
};

unsigned count_searches(Function& function) {
  analysis::LoopAnalyses analyses{function};
  return count_if(analyses.loops.getLoopsInPreorder(), [&](const Loop* loop) {
    const auto is_counter = [&](Value* value) {
      if (!analyses.evolution.isSCEVable(value->getType())) return false;
      return SCEVExprContains(analyses.evolution.getSCEV(value), [&](const SCEV* part) {
        return isa<SCEVAddRecExpr>(part) && cast<SCEVAddRecExpr>(part)->getLoop() == loop;
      });
    };
    const auto tests_counter = [&](BasicBlock* block) {
      const auto* branch = dyn_cast<BranchInst>(block->getTerminator());
      auto* test = branch ? dyn_cast<ICmpInst>(branch->getCondition()) : nullptr;
      return test && any_of(test->operand_values(), is_counter);
    };
    SmallVector<BasicBlock*> exiting;
    loop->getExitingBlocks(exiting);
    return !loop->isInnermost() && none_of(exiting, tests_counter);
  });
}

}  // namespace

bool is_null(const protocol::PackedArguments& arguments, std::uint32_t place) {
  constexpr std::uint32_t word = sizeof(void*);
  const auto reaches = [&](std::uint32_t begin, std::uint32_t size) {
    return begin < place + word && place < begin + size;
  };
  return StringRef(arguments.bytes).substr(place, word) == std::string(word, '\0') &&
         none_of(make_first_range(arguments.pointers),
                 [&](std::uint32_t begin) { return reaches(begin, word); }) &&
         none_of(arguments.run_time,
                 [&](const auto& each) { return reaches(each.first, each.second.size); });
}

KernelCode::KernelCode(std::unique_ptr<Module> loaded, const std::string& symbol,
                       const std::map<std::string, std::uint32_t>& constants,
                       const protocol::PackedArguments* arguments)
    : name(short_name(symbol)) {
  passes::PreparedKernel prepared{.module = std::move(loaded)};
  prepared.kernel = prepared.module->getFunction(symbol);
  passes::inline_calls(*prepared.kernel, /*honor_noinline=*/false);
  passes::pass_variables(prepared, passes::ConstantMemory::parameters);
  module = std::move(prepared.module);
  Function& kernel = *prepared.kernel;
  forget_claims(kernel);
  copy_written_structs(kernel);
  passes::run_pipeline(kernel, "sroa<modify-cfg>");
  const bool had_components =
      widen::unroll_fully(kernel, walks_components, {.loop = 2000, .function = 2500});
  if (widen::unroll_fully(kernel, walks_small_array) || had_components) {
    passes::run_pipeline(kernel, "instsimplify,simplifycfg,sroa<modify-cfg>");
  }
  for (Instruction& instruction : make_early_inc_range(instructions(kernel))) {
    if (auto* call = dyn_cast<MemIntrinsic>(&instruction)) {
      expand_struct_assignment(*call);
      continue;
    }
    // LLVM's simplifier misses a field of a nested struct that a function returned.
    auto* field = dyn_cast<ExtractValueInst>(&instruction);
    if (Value* known = field && !field->getType()->isAggregateType()
                           ? FindInsertedValue(field->getAggregateOperand(), field->getIndices())
                           : nullptr)
      ir::replace(*field, known);
  }
  Flattener flattener(kernel);
  flattener.add_parameters(prepared.variables, constants);
  uses_constant_memory = flattener.uses_constant_memory;
  Function& flat = flattener.finish(inputs);
  if (arguments) settle_null_tests(flat, inputs, *arguments);
  // Loops stay as they were written, with the test at the top.
  passes::run_pipeline(flat, "early-cse,instsimplify,simplifycfg,adce,loop-simplify,lcssa");
  summary = std::make_unique<analysis::KernelSummary>(flat);
  instruction_count = flat.getInstructionCount();
  searches = count_searches(flat);
}

}  // namespace lanewise::fusion
