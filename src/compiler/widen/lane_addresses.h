#pragma once

// Compares the addresses that different lanes of a warp reach in two accesses. An address is taken
// as a part that differs by thread, which is evaluated for each, plus multiples of unknowns that
// all threads share. The GCD test then says whether those can bridge the gap between two lanes.

#include <map>
#include <set>
#include <span>

#include "analysis/loop_analyses.h"
#include "analysis/shapes.h"
#include "analysis/thread_values.h"
#include "protocol/variant.h"
#include "widen/address_sums.h"

namespace lanewise::widen {

// Modulo 2^32.
struct LaneAddress {
  struct Unknown {
    std::uint32_t scale = 0;
    std::uint32_t unit = 1;            // divides its every value
    std::uint32_t example = 0;         // a value that it may have, or step by
    const llvm::Loop* loop = nullptr;  // in which it changes
    llvm::ConstantRange range{32, /*isFullSet=*/true};
  };

  std::int32_t size = 0;
  const llvm::BasicBlock* block = nullptr;
  bool is_loose = false;
  std::uint32_t constant = 0;
  std::uint32_t pitch = 0;  // divides all the rest
  const std::vector<std::uint32_t>* by_thread = nullptr;
  const std::vector<bool>* may_run = nullptr;  // for each thread, by the branches that lead there
  std::map<std::uint64_t, Unknown> unknowns;
  // The scales of the terms of `by_thread` that are only examples, such as `i * n`.
  std::map<std::uint64_t, std::uint32_t> inexact;
  // The loops in which those may come to stand for another thread's.
  llvm::SmallVector<const llvm::Loop*, 2> unsteady_in;
};

class LaneAddresses {
 public:
  // Needs normalised code.
  LaneAddresses(llvm::Function& function, const protocol::Specialization& facts);

  // What is known of the threads: always, or in one iteration of a loop.
  struct Moment {
    analysis::ThreadValues::Known counters;
    analysis::ThreadValues values;
    std::map<const llvm::BasicBlock*, const std::vector<bool>*> threads_by_block;
  };
  // `advances` says whether a loop may go round between two accesses.
  using Advances = llvm::function_ref<bool(const llvm::Loop*)>;

  // One for each iteration of the innermost loop that holds both blocks and does not advance,
  // if that is a short one.
  std::span<Moment> iterations(const llvm::BasicBlock* a, const llvm::BasicBlock* b,
                               Advances advances);

  LaneAddress of(const llvm::Value* pointer, std::int32_t size, const llvm::BasicBlock* block,
                 Moment* moment = nullptr);
  // The same, with whatever is not known exactly as an unknown of its own. Such addresses can
  // always be compared: `s[bin][t]` is apart in all lanes, whatever their bins.
  LaneAddress loosely(const llvm::Value* pointer, std::int32_t size, const llvm::BasicBlock* block);
  // Equal for pointers that are computed, or loaded, in the same way.
  std::uint64_t identity(const llvm::Value* value) { return always_.values.of(value)[0]; }

  // How much is left to trust.
  enum class Proof {
    full,
    own_rows,
    own_rows_and_unknowns,
    all_but_evident,  // such as `s[t]` and `s[t + gap]`, but not two halves of a double buffer
  };

  // Whether they are different fields of an array of structs, whatever its indices.
  static bool are_other_fields(const LaneAddress& a, const LaneAddress& b);
  // Whether different lanes of one warp may make the two.
  bool share_a_warp(const LaneAddress& a, const LaneAddress& b) { return !gaps(a, b).empty(); }
  // Whether two at a constant distance reach the same bytes from different lanes.
  bool overlap_as_neighbours(const LaneAddress& a, const LaneAddress& b, Proof proof);
  // Whether the two differ by thread in the same way, without which nothing more can be said.
  static bool are_comparable(const LaneAddress& a, const LaneAddress& b, Advances advances) {
    return a.inexact == b.inexact && llvm::none_of(a.unsteady_in, advances);
  }
  // Needs comparable addresses.
  bool may_meet(const LaneAddress& a, const LaneAddress& b, Proof proof, Advances advances);

 private:
  LaneAddress fill(LaneAddress address, const llvm::Value* pointer);
  void add(LaneAddress& address, std::vector<std::uint32_t>& by_thread, const llvm::Value* value,
           std::uint32_t scale);
  bool add_induction(LaneAddress& address, std::vector<std::uint32_t>& by_thread,
                     const llvm::Value* value, std::uint32_t scale);
  void find_unsteady_loops(const llvm::Value* value, LaneAddress& address) const;
  const std::vector<bool>& threads_at(const llvm::BasicBlock* block);
  void keep_threads(std::vector<bool>& threads, const llvm::Value* condition, bool value);
  void keep_threads_in(std::vector<bool>& threads, const llvm::Value* index,
                       llvm::ConstantRange allowed);
  std::uint32_t unit_of(const llvm::Value* value) const;
  const llvm::Loop* loop_of(const llvm::Value* value) const;
  const std::vector<std::int32_t>& gaps(const LaneAddress& a, const LaneAddress& b);

  llvm::ConstantRange range_of(const llvm::Value* value, unsigned widening);

  Dim3 block_;
  bool is_small_grid_;
  std::size_t threads_;
  std::uint64_t loose_unknowns_ = 0;
  analysis::LoopAnalyses loops_;
  analysis::Shapes shapes_;
  Moment always_;
  Moment* now_ = &always_;  // of the address that is being found
  std::map<const llvm::Loop*, std::vector<Moment>> iterations_;
  AddressSums sums_;
  std::set<std::vector<std::uint32_t>> thread_parts_;
  std::set<std::vector<bool>> thread_sets_;
  std::map<std::array<const void*, 4>, std::vector<std::int32_t>> gaps_;
};

}  // namespace lanewise::widen
