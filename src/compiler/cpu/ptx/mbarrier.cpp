// mbarrier: a barrier in shared memory at which threads arrive first and wait later.
//
// Its word holds the arrivals that a phase needs, and above them the arrivals so far. The phase is
// their quotient, so an arrival is one atomic addition. A token is the word before the arrival.

#include "cpu/ptx/mbarrier.h"

#include "cpu/ptx/operation.h"

namespace lanewise::cpu::ptx {
namespace {

using namespace llvm;

constexpr unsigned count_bits = 20;
constexpr SyncScope::ID block_scope = SyncScope::SingleThread;

struct State {
  State(IRBuilderBase& builder, Value* word)
      : expected(builder.CreateAnd(word, (1 << count_bits) - 1)) {
    Value* arrivals = builder.CreateLShr(word, count_bits);
    Value* divisor = at_least_one(builder, expected);
    phase = builder.CreateUDiv(arrivals, divisor);
    pending = builder.CreateSub(expected, builder.CreateURem(arrivals, divisor));
  }

  // The last thread may have dropped out.
  static Value* at_least_one(IRBuilderBase& builder, Value* count) {
    return builder.CreateBinaryIntrinsic(Intrinsic::umax, count, builder.getInt64(1));
  }

  Value* expected;
  Value* phase;
  Value* pending;
};

Value* read_count(Operation& op, unsigned index) {
  return op.builder.CreateZExt(op.word(index), op.builder.getInt64Ty());
}

Value* arrive(IRBuilderBase& builder, Value* barrier, Value* count, AtomicOrdering ordering) {
  AtomicRMWInst* arrival = builder.CreateAtomicRMW(
      AtomicRMWInst::Add, barrier, builder.CreateShl(count, count_bits), {}, ordering, block_scope);
  arrival->setMetadata(arrival_mark, MDNode::get(builder.getContext(), {}));
  return arrival;
}

// Later phases need fewer arrivals, so those so far are counted again in the new unit.
Value* arrive_and_drop(IRBuilderBase& builder, Value* barrier, Value* count,
                       AtomicOrdering ordering) {
  BasicBlock* before = builder.GetInsertBlock();
  BasicBlock* after = before->splitBasicBlock(builder.GetInsertPoint());
  BasicBlock* retry = BasicBlock::Create(builder.getContext(), "", before->getParent(), after);
  before->getTerminator()->setSuccessor(0, retry);
  builder.SetInsertPoint(retry);
  PHINode* word = builder.CreatePHI(builder.getInt64Ty(), 2);
  const State old(builder, word);
  Value* expected = builder.CreateSub(old.expected, count);
  Value* at_end = builder.CreateMul(builder.CreateAdd(old.phase, builder.getInt64(1)),
                                    State::at_least_one(builder, expected));
  Value* arrivals = builder.CreateSub(at_end, builder.CreateSub(old.pending, count));
  Value* outcome = builder.CreateAtomicCmpXchg(
      barrier, word, builder.CreateOr(builder.CreateShl(arrivals, count_bits), expected), {},
      ordering, AtomicOrdering::Monotonic, block_scope);
  word->addIncoming(builder.getInt64(0), before);
  word->addIncoming(builder.CreateExtractValue(outcome, 0), retry);
  builder.CreateCondBr(builder.CreateExtractValue(outcome, 1), after, retry);
  builder.SetInsertPoint(&after->front());
  return word;
}

AtomicOrdering take_ordering(Operation& op, StringRef name, AtomicOrdering usual) {
  op.take("cta");
  return op.take_one_of({name, "relaxed"}) == "relaxed" ? AtomicOrdering::Monotonic : usual;
}

void lower_arrival(Operation& op, bool drops) {
  op.take("noComplete");
  const AtomicOrdering ordering = take_ordering(op, "release", AtomicOrdering::Release);
  Value* barrier = read_address(op, 1, take_shared_space(op));
  Value* count = op.has_operand(2) ? read_count(op, 2) : op.builder.getInt64(1);
  op.set_result((drops ? arrive_and_drop : arrive)(op.builder, barrier, count, ordering));
}

// try_wait may give up at once, which makes it test_wait.
void lower_test(Operation& op) {
  IRBuilderBase& builder = op.builder;
  Value* barrier = read_address(op, 1, take_shared_space(op));
  const bool is_parity = op.take("parity");
  Value* awaited = is_parity ? read_count(op, 2) : op.read(2, builder.getInt64Ty());
  const AtomicOrdering ordering = take_ordering(op, "acquire", AtomicOrdering::Acquire);
  if (ordering != AtomicOrdering::Acquire) {
    return op.set_result(
        emit_mbarrier_test(builder, barrier, awaited, builder.getInt1(is_parity), ordering));
  }
  const FunctionCallee test = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      test_function, builder.getInt1Ty(), barrier->getType(), awaited->getType(),
      builder.getInt1Ty());
  op.set_result(builder.CreateCall(test, {barrier, awaited, builder.getInt1(is_parity)}));
}

}  // namespace

Value* emit_mbarrier_test(IRBuilderBase& builder, Value* barrier, Value* awaited, Value* is_parity,
                          AtomicOrdering ordering) {
  LoadInst* word = builder.CreateLoad(builder.getInt64Ty(), barrier);
  word->setAtomic(ordering, block_scope);
  awaited = builder.CreateSelect(is_parity, awaited, State(builder, awaited).phase);
  return builder.CreateTrunc(builder.CreateXor(State(builder, word).phase, awaited),
                             builder.getInt1Ty());
}

void lower_arrival_of_copies(Operation& op) {
  op.require(op.take("arrive") && op.take("b64"));
  Value* barrier = read_address(op, 0, take_shared_space(op));
  // Without this modifier the phase needs one more arrival too, which leaves it as it was.
  Value* count = op.builder.getInt64(op.take("noinc") ? 1 : 0);
  arrive(op.builder, barrier, count, AtomicOrdering::Release);
}

void lower_mbarrier(Operation& op) {
  op.require(op.take("b64"));
  const StringRef name = op.take_required(
      {"init", "inval", "arrive", "arrive_drop", "test_wait", "try_wait", "pending_count"});
  if (name == "init") {
    op.builder.CreateStore(read_count(op, 1), read_address(op, 0, take_shared_space(op)))
        ->setMetadata(init_mark, MDNode::get(op.builder.getContext(), {}));
  } else if (name == "inval") {
    take_shared_space(op);
  } else if (name == "pending_count") {
    op.set_result(State(op.builder, op.read(1, op.builder.getInt64Ty())).pending);
  } else if (name.starts_with("arrive")) {
    lower_arrival(op, name == "arrive_drop");
  } else {
    lower_test(op);
  }
}

}  // namespace lanewise::cpu::ptx
