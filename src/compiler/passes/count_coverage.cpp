#include "passes/count_coverage.h"

#include <llvm/IR/DebugInfoMetadata.h>

#include <map>

#include "ir/source_line.h"
#include "passes/debug_info.h"
#include "protocol/wire.h"
#include "support/digest.h"

namespace lanewise::passes {
namespace {

using namespace llvm;
using protocol::CoveredPoint;
using Kind = CoveredPoint::Kind;

// Null for what Clang adds at the end of a scope, whose line says nothing of what ran.
const DILocation* statement_of(const Instruction& instruction) {
  const DILocation* at = instruction.getDebugLoc();
  const auto* jump = dyn_cast<BranchInst>(&instruction);
  if (!at || at->getLine() == 0 || !ir::is_users_file(at->getFilename()) ||
      isa<LifetimeIntrinsic, UnreachableInst>(instruction))
    return nullptr;
  const bool is_whole_block = &instruction == &instruction.getParent()->front();
  return jump && jump->isUnconditional() &&
                 !(is_whole_block && jump->getParent()->getSinglePredecessor())
             ? nullptr
             : at;
}

// The conditions under which a block's last instruction takes each of its ways.
SmallVector<Value*> ways_of(IRBuilder<>& builder, Instruction& end) {
  if (auto* branch = dyn_cast<BranchInst>(&end); branch && branch->isConditional())
    return {branch->getCondition(), builder.CreateNot(branch->getCondition())};
  auto* choice = dyn_cast<SwitchInst>(&end);
  if (!choice) return {};
  SmallVector<Value*> ways;
  for (const auto& each : choice->cases())
    ways.push_back(builder.CreateICmpEQ(choice->getCondition(), each.getCaseValue()));
  ways.push_back(builder.CreateNot(ways.empty() ? builder.getFalse() : builder.CreateOr(ways)));
  return ways;
}

class Counter {
 public:
  explicit Counter(Module& module)
      : module_(module), builder_(module.getContext()), stand_in_(make_counters("")) {}

  void count(Function& function) {
    const DISubprogram* scope = function.getSubprogram();
    if (function.isDeclaration() || !scope || scope->isArtificial() ||
        !ir::is_users_file(scope->getFilename()))
      return;
    coverage_.points.push_back({.kind = Kind::function,
                                .file = full_path(*scope->getFile()),
                                .line = scope->getLine(),
                                .function = function.getName().str(),
                                .counters = {count_}});
    std::map<Line, std::vector<std::uint32_t>> lines{
        {{full_path(*scope->getFile()), scope->getLine()}, {count_}}};
    std::map<Line, std::uint32_t> branches;
    for (BasicBlock& block : function) {
      for (const Instruction& instruction : block) {
        const DILocation* at = statement_of(instruction);
        if (!at) continue;
        std::vector<std::uint32_t>& counters = lines[line_of(*at)];
        if (!is_contained(counters, count_)) counters.push_back(count_);
      }
      builder_.SetInsertPoint(block.getFirstNonPHIOrDbgOrAlloca());
      add(builder_.getTrue());
      const DILocation* at = statement_of(*block.getTerminator());
      builder_.SetInsertPoint(block.getTerminator());
      if (at)
        count_ways(line_of(*at), ways_of(builder_, *block.getTerminator()), branches[line_of(*at)]);
    }
    for (auto& [line, counters] : lines)
      coverage_.points.push_back(
          {.file = line.first, .line = line.second, .counters = std::move(counters)});
  }

  protocol::Coverage finish() {
    if (count_ != 0) {
      // A program that grows by a template's instance gets other counters.
      coverage_.symbol =
          "lanewise_coverage_" + fmt::format("{:x}", digest(protocol::encode(coverage_)).low);
      stand_in_->replaceAllUsesWith(make_counters(coverage_.symbol));
    }
    stand_in_->eraseFromParent();
    return std::move(coverage_);
  }

 private:
  using Line = std::pair<std::string, std::uint32_t>;

  static Line line_of(const DILocation& at) { return {full_path(*at.getFile()), at.getLine()}; }

  GlobalVariable* make_counters(const std::string& name) {
    auto* type = ArrayType::get(builder_.getInt64Ty(), count_);
    auto* counters = new GlobalVariable(module_, type, false, GlobalValue::ExternalLinkage,
                                        Constant::getNullValue(type), name, nullptr,
                                        GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_GLOBAL);
    counters->setAlignment(Align(8));
    return counters;
  }

  void count_ways(const Line& line, ArrayRef<Value*> ways, std::uint32_t& branches_before) {
    for (const auto [way, condition] : enumerate(ways)) {
      coverage_.points.push_back({Kind::branch,
                                  line.first,
                                  line.second,
                                  "",
                                  branches_before,
                                  static_cast<std::uint32_t>(way),
                                  {count_}});
      add(condition);
    }
    branches_before += !ways.empty();
  }

  void add(Value* condition) {
    Value* counters = builder_.CreateAddrSpaceCast(stand_in_, builder_.getPtrTy());
    builder_
        .CreateAtomicRMW(AtomicRMWInst::Add,
                         builder_.CreateConstGEP1_32(builder_.getInt64Ty(), counters, count_++),
                         builder_.CreateZExt(condition, builder_.getInt64Ty()), Align(8),
                         AtomicOrdering::Monotonic)
        ->setNoSanitizeMetadata();
  }

  Module& module_;
  IRBuilder<> builder_;
  std::uint32_t count_ = 0;
  GlobalVariable* stand_in_;  // until the count is known
  protocol::Coverage coverage_;
};

}  // namespace

protocol::Coverage count_coverage(Module& module) {
  Counter counter(module);
  for (Function& function : module) counter.count(function);
  return counter.finish();
}

}  // namespace lanewise::passes
