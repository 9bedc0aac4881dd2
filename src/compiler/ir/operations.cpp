#include "ir/operations.h"

#include <llvm/IR/InlineAsm.h>

#include "ptx/scan.h"

namespace lanewise::ir {
namespace {

using namespace llvm;
using Words = SmallVector<StringRef, 8>;

// NVVM names its intrinsics after PTX's instructions, so one row serves both. A register such as
// %tid.x counts as the instruction "read.tid.x".
struct Row {
  StringRef first;   // the name's first word; empty for any
  StringRef others;  // it also has all of these, between dots
  unsigned traits;
  Op op = Op::other;
};

constexpr unsigned collective = warp_exchange | takes_mask;

// A name has the traits of every row that it matches, and the Op of the last that gives one.
constexpr Row table[] = {
    {"read", "", special_register},
    {"read", "tid", thread_place, Op::thread_index},
    {"read", "ntid", thread_place, Op::block_size},
    {"read", "smem.size", thread_place},
    {"read", "ctaid", block_place, Op::block_index},
    {"read", "nctaid", block_place, Op::grid_size},
    {"read", "laneid", lane_register},
    {"read", "lanemask", lane_register},
    {"read", "clusterid", cluster},
    {"read", "nclusterid", cluster},
    {"", "cluster", cluster},

    {"barrier", "", block_barrier},
    {"barrier", "sync.all", 0, Op::unaligned_syncthreads},
    {"barrier", "sync.aligned.all", 0, Op::syncthreads},
    {"barrier", "red.popc.all", 0, Op::syncthreads_count},
    {"barrier", "red.and.all", 0, Op::syncthreads_and},
    {"barrier", "red.or.all", 0, Op::syncthreads_or},
    {"barrier", "arrive.count", 0, Op::named_arrive},
    {"barrier", "sync.count", 0, Op::named_sync},
    {"barrier", "red.popc.count", 0, Op::named_count},
    {"barrier", "red.and.count", 0, Op::named_and},
    {"barrier", "red.or.count", 0, Op::named_or},
    {"bar", "", block_barrier},
    {"", "mbarrier", other_barrier},
    {"mbarrier", "", other_barrier},

    {"bar", "warp.sync", collective, Op::sync_warp},
    {"shfl", "", warp_exchange},
    {"shfl", "sync.idx", collective, Op::shuffle_index},
    {"shfl", "sync.up", collective, Op::shuffle_up},
    {"shfl", "sync.down", collective, Op::shuffle_down},
    {"shfl", "sync.bfly", collective, Op::shuffle_xor},
    {"vote", "", warp_exchange},
    {"vote", "sync.all", collective, Op::vote_all},
    {"vote", "sync.any", collective, Op::vote_any},
    {"vote", "sync.uni", collective, Op::vote_uniform},
    {"vote", "sync.ballot", collective, Op::ballot},
    {"match", "sync.any", collective, Op::match_any},
    {"match", "sync.all", collective, Op::match_all},
    {"redux", "", warp_exchange},
    {"redux", "add", collective, Op::reduce_add},
    {"redux", "min", collective, Op::reduce_min},
    {"redux", "max", collective, Op::reduce_max},
    {"redux", "umin", collective, Op::reduce_unsigned_min},
    {"redux", "umax", collective, Op::reduce_unsigned_max},
    {"redux", "and", collective, Op::reduce_and},
    {"redux", "or", collective, Op::reduce_or},
    {"redux", "xor", collective, Op::reduce_xor},
    {"activemask", "", warp_exchange, Op::active_mask},
    {"", "sync", warp_wide},
    {"wmma", "", warp_wide},
    {"mma", "", warp_wide},
    {"ldmatrix", "", warp_wide},

    {"membar", "", fence},
    {"membar", "cta", block_fence},
    {"fence", "", fence},
    {"nanosleep", "", sleeps},
    {"atomic", "", observes},
    {"atom", "", observes},
    {"ld", "volatile", observes},
    {"ld", "relaxed", observes},
    {"ld", "acquire", observes},
    {"exit", "", exits},
    {"ret", "", returns},
};

constexpr StringRef lone_arithmetic[] = {"ex2",  "lg2",  "rcp", "rsqrt", "sqrt", "sin",
                                         "cos",  "tanh", "fma", "cvt",   "min",  "max",
                                         "prmt", "lop3", "bfe", "bfi",   "shf",  "dp4a"};

Words words_of(StringRef name) {
  Words words;
  SplitString(name, words, "._:%");
  return words;
}

Row look_up(ArrayRef<StringRef> words) {
  Row found{};
  const auto has_word = [&](StringRef word) { return is_contained(words.drop_front(), word); };
  for (const Row& row : table) {
    if (words.empty() || (!row.first.empty() && row.first != words.front())) continue;
    if (!all_of(words_of(row.others), has_word)) continue;
    found.traits |= row.traits;
    if (row.op != Op::other) found.op = row.op;
  }
  // These share their words with the block's barriers and registers.
  if (found.op == Op::sync_warp) found.traits &= ~block_barrier;
  if (found.traits & cluster) {
    if (found.traits & block_barrier) found.traits ^= block_barrier | other_barrier;
    found.op = Op::other;
  }
  return found;
}

const Value* callee_of(const Value& value) {
  const auto* call = dyn_cast<CallInst>(&value);
  return call ? call->getCalledOperand() : &value;
}

// Without "llvm.nvvm.", or the types of an overload.
Words intrinsic_words(const Value& value) {
  if (!is_nvvm_intrinsic(value)) return {};
  const Words words =
      words_of(Intrinsic::getBaseName(cast<Function>(callee_of(value))->getIntrinsicID()));
  return {words.begin() + 2, words.end()};
}

Row row_of(const Value& value) {
  if (!is_nvvm_intrinsic(value)) return {};
  thread_local DenseMap<Intrinsic::ID, Row> known;
  const auto [entry, is_new] =
      known.try_emplace(cast<Function>(callee_of(value))->getIntrinsicID());
  if (is_new) entry->second = look_up(intrinsic_words(value));
  return entry->second;
}

// Whether the text holds the label of a branch in it, in the branch's scope or one around that.
bool holds_label(StringRef text, StringRef target) {
  SmallVector<bool> scopes{false};  // the open ones, and whether each has the label
  std::size_t reach = 0;            // how many of them the branch has been in
  for (std::string_view rest = text; !(rest = ptx::skip_space(rest)).empty();) {
    const StringRef token = rest.substr(0, std::max<std::size_t>(1, ptx::first_word(rest).size()));
    rest.remove_prefix(token.size());
    if (token.data() == target.data()) reach = scopes.size();
    if (token == target && ptx::skip_space(rest).starts_with(':')) scopes.back() = true;
    if (is_contained(ArrayRef(scopes).take_front(reach), true)) return true;
    if (token == "{") scopes.push_back(false);
    if (token != "}") continue;
    scopes.pop_back();
    reach = std::min(reach, scopes.size());
    if (scopes.empty()) scopes.push_back(false);
  }
  return false;
}

unsigned traits_of_ptx(StringRef text) {
  unsigned traits = 0;
  unsigned statements = 0;
  bool is_arithmetic = false;
  ptx::scan(text, [&](const ptx::Outline& statement) {
    ++statements;
    is_arithmetic = statement.guard.empty() &&
                    any_of(lone_arithmetic, [&](StringRef opcode) { return statement.is(opcode); });
    traits |= look_up(words_of(statement.opcode)).traits;
    if (statement.has_token("[")) traits |= addresses;
    if (statement.is("bra") && !statement.tokens.empty() &&
        !holds_label(text, statement.tokens[0])) {
      traits |= branches_out;
    }
    for (const StringRef token : statement.tokens) {
      if (token.starts_with("%")) traits |= look_up(words_of(("read." + token).str())).traits;
    }
  });
  return statements == 1 && is_arithmetic && traits == 0 ? plain_arithmetic : traits;
}

}  // namespace

bool is_nvvm_intrinsic(const Value& value) {
  const auto* function = dyn_cast<Function>(callee_of(value));
  return function && function->isTargetIntrinsic() && function->getName().starts_with("llvm.nvvm.");
}

Op op_of(const Value& value) { return row_of(value).op; }

unsigned traits_of(const Value& value) {
  const auto* assembly = dyn_cast<InlineAsm>(callee_of(value));
  return assembly ? traits_of_ptx(assembly->getAsmString()) : row_of(value).traits;
}

unsigned axis_of(const Instruction& call) { return callee_of(call)->getName().back() - 'x'; }

// Such as "atomic.add.gen.i.cta".
std::optional<ScopedAtomic> ScopedAtomic::of(const CallInst& call) {
  if (!(row_of(call).traits & observes)) return {};
  const Words words = intrinsic_words(call);
  using enum AtomicRMWInst::BinOp;
  return ScopedAtomic{StringSwitch<std::optional<AtomicRMWInst::BinOp>>(words[1])
                          .Case("cas", std::nullopt)
                          .Case("add", call.getType()->isIntegerTy() ? Add : FAdd)
                          .Case("and", And)
                          .Case("or", Or)
                          .Case("xor", Xor)
                          .Case("min", Min)
                          .Case("max", Max)
                          .Case("inc", UIncWrap)
                          .Case("dec", UDecWrap)
                          .Default(Xchg),
                      words.back() == "cta"};
}

// Such as "wmma.m16n16k16.load.a.row.stride.f16". A product's name, as in
// "wmma.m8n8k4.mma.row.col.f64", ends with the types of d and c if the factors are halves, and
// otherwise with the factors' type. For bits, it is like "wmma.m8n8k128.mma.xor.popc.row.col.b1".
std::optional<Wmma> Wmma::of(const Value& value) {
  if (!(row_of(value).traits & warp_wide)) return {};
  Words words = intrinsic_words(value);
  if (words[0] != "wmma") return {};
  Wmma call{words[2] == "load" ? load : words[2] == "store" ? store : multiply};
  StringRef shape = words[1];
  for (unsigned* extent : {&call.m, &call.n, &call.k})
    (shape = shape.drop_front()).consumeInteger(10, *extent);
  if (call.kind != multiply) {
    call.matrix = words[3].front();
    call.is_row_major = words[4] == "row";
    call.element = words.back();
    call.is_in_header = words[5] == "stride";
    return call;
  }
  if (words[4] == "popc") {
    call.uses_xor = words[3] == "xor";
    words.erase(words.begin() + 3, words.begin() + 5);
  }
  const bool has_halves = words[5] == "f16" || words[5] == "f32";
  const StringRef wide = words[5] == "f64" ? "f64" : words[5].contains('f') ? "f32" : "s32";
  call.is_row_major = words[3] == "row";
  call.is_b_row_major = words[4] == "row";
  call.element = has_halves ? "f16" : words[5];
  call.result = has_halves ? words[5] : wide;
  call.sum = has_halves ? words[6] : wide;
  call.saturates = words.back() == "satfinite";
  call.is_in_header = has_halves || words.size() == 6 || words[6] == "satfinite";
  return call;
}

unsigned operation_count(const Instruction& instruction) {
  constexpr unsigned math_call = 20;
  constexpr unsigned exact_division = 8;
  const auto* intrinsic = dyn_cast<IntrinsicInst>(&instruction);
  if (!intrinsic && isa<CallInst>(instruction)) return math_call;
  const bool is_root = intrinsic && intrinsic->getIntrinsicID() == Intrinsic::sqrt;
  return is_root || instruction.getOpcode() == Instruction::FDiv ? exact_division : 1;
}

}  // namespace lanewise::ir
