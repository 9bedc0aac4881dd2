#include "cuda/coarsen/coarsen.h"

#include "cuda/coarsen/coarse_builder.h"
#include "cuda/coarsen/coarsening_cost.h"
#include "cuda/coarsen/tabulate_bytes.h"
#include "cuda/loops/unroll_counted_loops.h"
#include "ir/block_memory.h"
#include "ir/control_edits.h"
#include "passes/pipeline.h"
#include "widen/guard_division.h"
#include "widen/lane_ops.h"
#include "widen/normalize.h"
#include "widen/share_bases.h"
#include "widen/speculate.h"
#include "widen/warp_ops.h"
#include "widen/widen.h"

namespace lanewise::cuda {

using namespace widen;
using namespace llvm;

namespace {

constexpr std::int64_t least_bytes_for_tables = 1024;  // that one block runs

// What a logical thread is given in place of the special registers along x.
enum Extra : unsigned { block_index, thread_index, grid_size, extra_count };

Argument* extra(Function& function, Extra which) {
  return function.getArg(function.arg_size() - extra_count + which);
}

// A copy with more i32 parameters. With `reports`, it also returns true.
Function* copy_with_parameters(Function& source, unsigned count, bool reports) {
  LLVMContext& context = source.getContext();
  auto types = to_vector(source.getFunctionType()->params());
  types.append(count, llvm::Type::getInt32Ty(context));
  llvm::Type* result = reports ? llvm::Type::getInt1Ty(context) : source.getReturnType();
  Function* copy = Function::Create(FunctionType::get(result, types, false),
                                    GlobalValue::InternalLinkage, "logical", source.getParent());
  ValueToValueMapTy map;
  for (auto [from, to] : zip_first(source.args(), copy->args())) map[&from] = &to;
  SmallVector<ReturnInst*> returns;
  CloneFunctionInto(copy, &source, map, CloneFunctionChangeType::LocalChangesOnly, returns);
  for (ReturnInst* old : reports ? ArrayRef(returns) : ArrayRef<ReturnInst*>()) {
    ReplaceInstWithInst(old, ReturnInst::Create(context, ConstantInt::getTrue(context)));
  }
  return copy;
}

// Changes nothing, but keeps a bound that a graph has put on the register in sight.
Value* within_range(Value* value, CallInst& read) {
  const auto range = read.getRange();
  if (!range || range->getUnsignedMax().uge(INT32_MAX - 1)) return value;
  IRBuilder<> builder(&read);
  return builder.CreateBinaryIntrinsic(Intrinsic::umin, value,
                                       builder.getInt(range->getUnsignedMax()));
}

// A copy of the kernel that takes its place in the grid as parameters, and is one lane of `factor`.
Function* place(Function& kernel, const Dim3& block, unsigned factor) {
  Function* logical = copy_with_parameters(kernel, extra_count, true);
  logical->setCallingConv(CallingConv::C);
  // Inlined, it uses the kernel's own parameters, which need no copy and keep their attributes.
  for (Argument& parameter : logical->args()) parameter.removeAttr(Attribute::ByVal);
  IRBuilder<> builder(logical->getContext());
  builder.SetInsertPointPastAllocas(logical);
  Value* thread = builder.CreateAnd(extra(*logical, thread_index),
                                    (PowerOf2Ceil(block.x) - 1) & -std::int64_t(factor));
  if (factor > 1) {
    auto* column = cast<CallInst>(emit_index(builder, LaneOp::column));
    column->addRangeRetAttr(ConstantRange(APInt(32, 0), APInt(32, factor)));
    thread = builder.CreateAdd(thread, column, "", true, true);
  }
  for (Instruction& instruction : make_early_inc_range(instructions(*logical))) {
    auto* call = dyn_cast<CallInst>(&instruction);
    const Intrinsic::ID id = call ? call->getIntrinsicID() : Intrinsic::not_intrinsic;
    if (id == Intrinsic::nvvm_read_ptx_sreg_tid_x) ir::replace(instruction, thread);
    if (id == Intrinsic::nvvm_read_ptx_sreg_ctaid_x)
      ir::replace(instruction, within_range(extra(*logical, block_index), *call));
    if (id == Intrinsic::nvvm_read_ptx_sreg_nctaid_x)
      ir::replace(instruction, extra(*logical, grid_size));
  }
  return logical;
}

Function* normalized_copy(Function& kernel, bool unrolls) {
  Function* copy = copy_with_parameters(kernel, 0, false);
  passes::run_pipeline(*copy, passes::thread_passes);
  if (unrolls) unroll_counted_loops(*copy);
  normalize(*copy);
  lower_warp_ops(*copy);
  ir::close_loops(*copy);
  return copy;
}

bool is_in_struct_parameter(Instruction& address, const Function& kernel) {
  if (lane_op(&address) != LaneOp::address) return false;
  const auto* parameter = dyn_cast<Argument>(getUnderlyingObject(address.getOperand(0)));
  return parameter && kernel.hasParamAttribute(parameter->getArgNo(), Attribute::ByVal);
}

// The logical threads of one GPU thread. A speculating one does nothing, and returns false, unless
// its assumptions hold in the whole block.
Function* make_logical_thread(Function& normalized, const Dim3& block, unsigned factor,
                              bool speculates) {
  const Tile tile{factor};
  Function* logical = place(normalized, block, factor);
  if (!speculates) return logical;
  mark_addresses(*logical);
  const bool masks_guards = prefers_masks(normalized);
  auto find = [&](Instruction& instruction,
                  const analysis::Shapes& shapes) -> std::optional<Assumption> {
    if (masks_guards && is_guard(instruction, shapes)) return std::nullopt;
    // Looking at a struct parameter's address would make each thread copy it.
    auto own = is_in_struct_parameter(instruction, normalized)
                   ? std::nullopt
                   : assume_alignment(instruction, shapes, factor);
    if (!own) own = assume_row_in_range(instruction, shapes);
    return own ? own
               : find_assumption(instruction, shapes, tile, /*small_buffers=*/false, Splits::often);
  };
  if (speculate_on_entry(*logical, tile, find)) {
    auto* check = cast<BranchInst>(logical->getEntryBlock().getTerminator());
    IRBuilder<> builder(check);
    check->setCondition(
        emit(builder, LaneOp::block_all, builder.getInt1Ty(), check->getCondition()));
  }
  speculate_in_loops(*logical, tile, find, is_collective);
  return logical;
}

Function* widen_and_erase(Function* logical, unsigned factor) {
  guard_division(*logical);  // a GPU never traps, but LLVM would infer that no divisor is zero
  CoarseBuilder builder(*logical, {factor});
  Function* result = widen_function(builder);
  logical->eraseFromParent();
  return result;
}

// Gives the kernel a body that chooses among the ways to run.
class Dispatch : IRBuilder<> {
 public:
  Dispatch(Function& kernel, Function* original, Function* fast, const Dim3& block, unsigned factor)
      : IRBuilder(BasicBlock::Create(kernel.getContext(), "", &kernel)),
        kernel_(kernel),
        original_(original),
        fast_(fast),
        width_(block.x),
        factor_(factor) {
    SetInsertPoint(CreateRetVoid());
  }

  // A block of the same shape runs `factor` blocks, together if it can and in turn if it cannot.
  void merge_blocks(Function* fill_tables) {
    Value* is_coarse = CreateICmpNE(grid(), read(Intrinsic::nvvm_read_ptx_sreg_nctaid_x));
    Value* count = CreateSelect(is_coarse, getInt32(factor_), getInt32(1));
    Value* first = CreateNUWMul(block(), count);
    Value* end = CreateBinaryIntrinsic(Intrinsic::umin, CreateNUWAdd(first, count), grid());
    Value* ran = ir::emit_if(
        *this, CreateICmpEQ(CreateSub(end, first), getInt32(factor_)),
        [&] {
          if (fill_tables) call(fill_tables, first, thread());
          Value* place = CreateNUWMul(thread(), getInt32(factor_));
          return call(fast_, CreateNUWAdd(first, CreateUDiv(place, getInt32(width_))),
                      CreateURem(place, getInt32(width_)));
        },
        [&] { return getFalse(); });
    ir::emit_if(*this, CreateNot(ran), [&] {
      ir::emit_loop(*this, first, end, 1, [&](Value* index) { call(original_, index, thread()); });
      return nullptr;
    });
  }

  // A block with fewer threads runs one block.
  void shrink_block(Function* careful) {
    auto coarse = [&] {
      Value* place = CreateNUWMul(thread(), getInt32(factor_));
      return ir::emit_if(*this, CreateNot(call(fast_, block(), place)),
                         [&] { return call(careful, block(), place); });
    };
    ir::emit_if(*this, CreateICmpNE(read(Intrinsic::nvvm_read_ptx_sreg_ntid_x), getInt32(width_)),
                coarse, [&] { return call(original_, block(), thread()); });
  }

  void inline_calls() {
    for (CallInst* call : calls_) ir::inline_and_erase(*call);
  }

 private:
  Value* read(Intrinsic::ID id) { return CreateIntrinsic(id, {}); }
  Value* grid() const { return kernel_.getArg(kernel_.arg_size() - 1); }
  Value* block() { return read(Intrinsic::nvvm_read_ptx_sreg_ctaid_x); }
  Value* thread() { return read(Intrinsic::nvvm_read_ptx_sreg_tid_x); }

  Value* call(Function* logical, Value* block, Value* thread) {
    SmallVector<Value*> arguments(make_pointer_range(drop_end(kernel_.args())));
    arguments.append({block, thread, grid()});
    logical->setAttributes({});
    return calls_.emplace_back(CreateCall(logical, arguments));
  }

  Function& kernel_;
  Function* original_;
  Function* fast_;
  unsigned width_;
  unsigned factor_;
  SmallVector<CallInst*> calls_;
};

// Where sizes are constants the checks often always hold, and the slow code is not needed.
void drop_settled_votes(Function& kernel) {
  auto is_vote = [](const Instruction& instruction) { return instruction.hasMetadata(vote_mark); };
  if (none_of(instructions(kernel), is_vote)) return;
  passes::run_pipeline(kernel, "combine");
  for (Instruction& vote : make_early_inc_range(instructions(kernel))) {
    if (is_vote(vote) && isa<Constant>(vote.getOperand(1))) ir::replace(vote, vote.getOperand(1));
  }
}

void align_shared_memory(Module& module) {
  for (GlobalVariable& variable : module.globals()) {
    if (ir::is_block_memory(&variable))
      variable.setAlignment(std::max(variable.getAlign().valueOrOne(), Align(widest_access)));
  }
}

}  // namespace

protocol::Coarsening coarsen(passes::PreparedKernel& prepared, unsigned factor) {
  Function& kernel = *prepared.kernel;
  const Dim3& block = prepared.specialization.block;
  const bool is_requested = factor != 0;
  if (factor == 1 || !may_coarsen(kernel, block)) return {};

  Function* normalized = normalized_copy(kernel, /*unrolls=*/true);
  scope_exit remove_copy([&] { normalized->eraseFromParent(); });
  const bool shares = shares_within_block(*normalized);
  if (!tabulate_shuffles(*normalized) || !can_coarsen(*normalized)) return {};

  align_shared_memory(*prepared.module);
  auto trial = [&](unsigned candidate) {
    return make_logical_thread(*normalized, block, candidate, true);
  };
  Function* fast = choose_factor(factor, block, shares, trial);
  if (!fast) return {};

  share_bases_of_wide_loads(*fast, prepared.specialization.small_buffers);
  const bool has_many_bytes = !shares && block.volume() * factor >= least_bytes_for_tables;
  Function* fill_tables =
      has_many_bytes ? tabulate_bytes(*fast, kernel.arg_size(), block) : nullptr;
  Function* original = place(kernel, block, 1);
  Function* coarse = copy_with_parameters(kernel, 1, false);
  coarse->deleteBody();
  coarse->takeName(&kernel);
  Dispatch dispatch(*coarse, original, widen_and_erase(fast, factor), block, factor);
  if (shares) {
    // The code for failed assumptions should be small, unless it has to know each shuffle's lanes.
    Function* rolled = normalized_copy(kernel, /*unrolls=*/false);
    Function& careful = tabulate_shuffles(*rolled) && can_coarsen(*rolled) ? *rolled : *normalized;
    dispatch.shrink_block(
        widen_and_erase(make_logical_thread(careful, block, factor, false), factor));
    rolled->eraseFromParent();
  } else {
    dispatch.merge_blocks(fill_tables);
  }
  dispatch.inline_calls();
  kernel.eraseFromParent();
  prepared.kernel = coarse;
  passes::run_pipeline(*coarse, "scalarizer,instsimplify");
  drop_settled_votes(*coarse);
  return {factor, is_requested, shares};
}

}  // namespace lanewise::cuda
