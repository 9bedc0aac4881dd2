#include "cpu/vectorize/tiles/profile_region.h"

#include "cpu/vectorize/emit/lane_offsets.h"
#include "cpu/vectorize/emit/repeated_loads.h"
#include "cpu/vectorize/emit/row_access.h"
#include "cpu/vectorize/prepare/recursion.h"
#include "cpu/vectorize/prepare/split_runs.h"
#include "cpu/vectorize/tiles/own_loops.h"
#include "ir/block_memory.h"
#include "ir/operations.h"
#include "ir/rewrite.h"
#include "widen/speculate.h"

namespace lanewise::cpu {

using namespace widen;
using namespace llvm;

namespace {

constexpr double loop_iterations = 8;
constexpr double divergent_loop_waste = 2;  // lanes idle while the longest one finishes
constexpr double runs_in_row = 2;
constexpr double own_loop_gain = 2;  // less than a register's lanes, as the loop may be short
constexpr double division_operations = 12;
constexpr double operation_cost = 0.35;
constexpr double scalar_operation_cost = 0.25;
constexpr double unpredictable_branch_cost = 3;
constexpr double lane_access_cost = 1.5;  // of one element of a gather or scatter
constexpr double run_access_cost = 0.6;   // the same, where lanes often prove contiguous

class Profiler {
 public:
  Profiler(Function& function, const Tile& tile, const VectorJob& job, bool is_callee = false)
      : job_(job),
        is_callee_(is_callee),
        shapes_(tile_shapes(function, tile)),
        tile_(tile),
        target_(job.target),
        sums_(function.getDataLayout(), job.facts.small_buffers) {}

  RegionProfile run() {
    for (BasicBlock* block : expected_blocks(shapes_.flow())) add_block(*block);
    for (const auto& [loop, cost] : scalar_loops_)
      profile_.scalar_cost +=
          cost.runs * std::max(cost.iteration, loop ? recurrence_time(*loop) : 0);
    measure_pressure();
    return profile_;
  }

 private:
  struct ScalarLoop {
    double runs = 1;
    double iteration = 0;  // without its inner loops
  };

  const LoopInfo& loops() const { return shapes_.flow().loops(); }

  void add_block(BasicBlock& block) {
    double runs = 1;
    double waste = 1;
    double passes = 1;
    const Loop* innermost = loops().getLoopFor(&block);
    for (const Loop* loop = innermost; loop; loop = loop->getParentLoop()) {
      if (is_run_loop(*loop)) {
        profile_.splits_runs = true;
        passes *= runs_in_row;
        continue;
      }
      runs *= loop_iterations;
      profile_.has_loop = true;
      if (shapes_.flow().steps()[shapes_.flow().end_of(loop)].may_be_idle)
        waste = divergent_loop_waste;
    }
    profile_.has_divergent_loop |= waste > 1;
    const bool is_own_loop = innermost && has_vector_iterations(*innermost, sums_);
    profile_.has_own_loop |= is_own_loop;
    ScalarLoop& alone = scalar_loops_[is_own_loop ? nullptr : innermost];
    if (!is_own_loop) alone.runs = runs;
    for (Instruction& instruction : block) {
      positions_[&instruction] = order_.size();
      order_.push_back(&instruction);
      if (auto* call = dyn_cast<CallInst>(&instruction); call && calls_own_function(*call))
        add_callee(*call, runs * loop_iterations);
      const bool is_shared = runs == 1 && !instruction.getType()->isVoidTy() &&
                             shapes_.of(&instruction).x.is_uniform();
      // A check's division stands for one that each thread would make.
      const bool is_free_alone = is_check(instruction) ? !instruction.isIntDivRem() : is_shared;
      if (lane_op(&instruction) && !needs_lockstep(instruction)) continue;
      if (!is_free_alone)
        alone.iteration +=
            scalar_cost(instruction, waste > 1) * (is_own_loop ? runs / own_loop_gain : 1);
      profile_.vector_cost += runs * waste * passes * vector_cost(instruction, runs);
    }
  }

  // The cycles from its operands to its result.
  static unsigned latency(const Instruction& instruction) {
    if (isa<LoadInst>(instruction)) return 5;
    if (operations(instruction) == 0) return 0;
    if (instruction.getOpcode() == Instruction::FDiv ||
        ir::intrinsic_of(instruction) == Intrinsic::sqrt)
      return 16;
    return instruction.getType()->isFloatingPointTy() ? 4 : 1;
  }

  // One thread alone cannot start an iteration before the last has made what it needs.
  double recurrence_time(const Loop& loop) const {
    constexpr std::size_t most_phis = 8;
    unsigned longest = 0;
    for (const auto [number, phi] : enumerate(loop.getHeader()->phis())) {
      if (number == most_phis) break;
      DenseMap<const Value*, unsigned> ready{{&phi, 0}};
      const std::size_t last = positions_.lookup(loop.getLoopLatch()->getTerminator());
      for (std::size_t at = positions_.lookup(&phi) + 1; at < last; ++at) {
        for (const Value* operand : order_[at]->operands()) {
          const auto found = ready.find(operand);
          if (found == ready.end() ||
              (isa<PHINode>(order_[at]) && order_[at]->getParent() == phi.getParent()))
            continue;
          const unsigned time = found->second + latency(*order_[at]);
          ready[order_[at]] = std::max(ready.lookup(order_[at]), time);
        }
      }
      longest = std::max(longest, ready.lookup(phi.getIncomingValueForBlock(loop.getLoopLatch())));
    }
    return longest;
  }

  // Whether it only serves to check an assumption, which a single thread need not.
  bool is_check(const Instruction& instruction) {
    const auto op = lane_op(&instruction);
    const bool uses_check =
        any_of(instruction.operands(), [&](Value* in) { return checks_.contains(in); });
    if (op != LaneOp::first && op != LaneOp::row_first &&
        !(uses_check && shapes_.of(&instruction).x.is_uniform()))
      return false;
    checks_.insert(&instruction);
    return true;
  }

  // One level of the recursion stands for all.
  void add_callee(const CallInst& call, double runs) {
    profile_.recurses = true;
    if (is_callee_) return;
    const Tile row{tile_.width};
    Function* callee =
        place_callee(*call.getCalledFunction(), row.width, uniform_arguments(call, shapes_));
    const RegionProfile inner = Profiler(*callee, row, job_, /*is_callee=*/true).run();
    callee->eraseFromParent();
    profile_.scalar_cost += runs * inner.scalar_cost;
    profile_.vector_cost += runs * inner.vector_cost;
  }

  static double operations(const Instruction& instruction) {
    if (isa<PHINode, GetElementPtrInst, ZExtInst, SExtInst, TruncInst, FreezeInst>(instruction))
      return 0;
    if (instruction.isIntDivRem() && !isa<Constant>(instruction.getOperand(1)))
      return division_operations;
    return ir::operation_count(instruction);
  }

  // In a divergent loop, such a branch leaves as many lanes idle as it costs one thread cycles.
  double scalar_cost(const Instruction& instruction, bool in_divergent_loop) const {
    const auto* branch = dyn_cast<BranchInst>(&instruction);
    if (branch && branch->isConditional() && !in_divergent_loop &&
        !is_index_arithmetic(branch->getCondition(), shapes_))
      return unpredictable_branch_cost;
    return operations(instruction) * scalar_operation_cost;
  }

  // How many vectors of 32-bit lanes hold the value. An index that steps needs none.
  unsigned vectors(const Value& value) const {
    const llvm::Type* type = value.getType();
    if (type->isVoidTy() || shapes_.of(&value).x.step) return 0;
    if (type->isIntegerTy(1)) return target_.has_mask_registers ? 0 : 1;
    return type->getScalarSizeInBits() > 32 ? 2 : 1;
  }

  double vector_cost(Instruction& instruction, double runs) {
    const double register_cost = operation_cost * 32 / target_.register_bits;
    profile_.vector_operations += vectors(instruction);
    note_struct(runs, 0);
    if (!isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
      if (vectors(instruction) == 0) return operations(instruction) * operation_cost / tile_.width;
      return operations(instruction) * vectors(instruction) * register_cost;
    }
    const analysis::Shape address = shapes_.of(accessed_pointer(instruction));
    const std::int64_t size =
        instruction.getDataLayout().getTypeStoreSize(accessed_type(instruction));
    if (address.x.step && std::abs(*address.x.step) <= max_fields * size) {
      profile_.rows_share_loads |=
          runs > 1 && tile_.rows > 1 && address.x.step != 0 && address.y.is_uniform();
      note_struct(runs, std::abs(*address.x.step));
      return register_cost * (1 + double(std::abs(*address.x.step)) / 4);
    }
    const bool is_masked = shapes_.flow().step_of(instruction.getParent()).waiting.any();
    if (!is_masked && RepeatedLoad::find(instruction, shapes_, sums_)) return 4 * register_cost;
    profile_.scatters |= !ir::is_block_memory(accessed_pointer(instruction));
    profile_.uses_columns |= tile_.rows > 1 && address.y.step == size && !instruction.isAtomic() &&
                             (isa<LoadInst>(instruction) || !profile_.has_loop);
    if (grouped_.contains(&instruction)) return 8 * register_cost;
    profile_.vector_operations += 4;
    if (may_form_runs(instruction, shapes_, sums_)) return run_access_cost;
    if (is_masked) return lane_access_cost;
    const auto group = neighbouring_fields(instruction, max_fields, sums_);
    for (const FieldAccess& member : group) grouped_.insert(member.instruction);
    if (group.size() > 1) {
      note_struct(runs, group.size() * size);
      profile_.rows_share_loads |= runs > 1 && tile_.rows > 1 && address.y.is_uniform();
    }
    return lane_access_cost;
  }

  void note_struct(double runs, unsigned bytes) {
    largest_struct_ = std::max(largest_struct_, {runs, bytes});
    profile_.struct_bytes = largest_struct_.second;
  }

  // A value lives from its definition to its last use, or to the end of a loop that uses it.
  std::size_t end_of_life(const Instruction& value) const {
    std::size_t end = positions_.lookup(&value);
    for (const Use& use : value.uses()) {
      const auto* user = cast<Instruction>(use.getUser());
      if (auto* phi = dyn_cast<PHINode>(user)) user = phi->getIncomingBlock(use)->getTerminator();
      end = std::max(end, positions_.lookup(user));
      for (const Loop* loop = loops().getLoopFor(user->getParent());
           loop && !loop->contains(&value); loop = loop->getParentLoop()) {
        end = std::max(end, positions_.lookup(loop->getLoopLatch()->getTerminator()));
      }
    }
    return end;
  }

  // How many copies of an iteration keep the units busy while its longest chain of results runs.
  unsigned count_chains_wanted(const Loop& loop) const {
    constexpr double started_per_cycle = 4;
    DenseMap<const Value*, unsigned> ready;
    unsigned longest = 0;
    unsigned started = 1;
    for (const Instruction* instruction : order_) {
      if (!loop.contains(instruction) || vectors(*instruction) == 0) continue;
      unsigned time = 0;
      for (const Value* operand : instruction->operands())
        time = std::max(time, ready.lookup(operand));
      if (!instruction->mayReadOrWriteMemory()) time += latency(*instruction);
      if (operations(*instruction) > 0) started += vectors(*instruction);
      longest = std::max(longest, ready[instruction] = time);
    }
    return unsigned(longest * started_per_cycle / started);
  }

  void measure_pressure() {
    std::vector<unsigned> dying(order_.size() + 1);
    std::pair<unsigned, unsigned> worst;  // loop depth first
    unsigned live = 0;
    for (auto [position, instruction] : enumerate(order_)) {
      const Loop* loop = loops().getLoopFor(instruction->getParent());
      live += vectors(*instruction);
      dying[end_of_life(*instruction)] += vectors(*instruction);
      live -= dying[position];
      worst = std::max(worst, {loop ? loop->getLoopDepth() : 0, live});
    }
    profile_.pressure = worst.second;
    for (const Loop* loop : loops().getLoopsInPreorder()) {
      if (loop->getLoopDepth() != worst.first) continue;
      unsigned carried = 0;
      for (const PHINode& phi : loop->getHeader()->phis()) carried += vectors(phi);
      profile_.carried = std::max(profile_.carried, carried);
      profile_.chains_wanted = std::max(profile_.chains_wanted, count_chains_wanted(*loop));
    }
  }

  const VectorJob& job_;
  bool is_callee_;
  analysis::Shapes shapes_;
  const Tile& tile_;
  const VectorTarget& target_;
  AddressSums sums_;
  RegionProfile profile_;
  std::pair<double, unsigned> largest_struct_;  // how often it runs comes first
  SmallPtrSet<const Instruction*, 16> grouped_;
  SmallPtrSet<const Value*, 16> checks_;
  MapVector<const Loop*, ScalarLoop> scalar_loops_;
  std::vector<Instruction*> order_;
  DenseMap<const Instruction*, std::size_t> positions_;
};

}  // namespace

RegionProfile profile_region(Function& function, const Tile& tile, const VectorJob& job) {
  return Profiler(function, tile, job).run();
}

}  // namespace lanewise::cpu
