#pragma once

// Every integer and address of one launch as an affine form in the thread's subindices: its
// indices, and the iteration of each loop that it is in.
//
// A form equals its value modulo 2^bits. Where the width matters (extensions, comparisons and
// divisions) the form's range must show that nothing wraps, or the result is a new unknown.

#include <array>

#include "analysis/affine.h"
#include "analysis/kernel_summary.h"
#include "lanewise/dim3.h"

namespace lanewise::analysis {

struct LaunchValues {
  std::array<std::int64_t, 3> grid;
  std::array<std::int64_t, 3> block;
  // Each integer input that is constant. For a pointer, 0 if it is null and 1 if it is not.
  std::vector<std::optional<std::int64_t>> inputs;

  auto operator<=>(const LaunchValues&) const = default;
};

// The first atoms. threadIdx.x is split in two where the kernel divides it, as into lane and warp.
namespace subindex {
constexpr Atom thread_x_low = 0;
constexpr Atom thread_x_high = 1;
constexpr Atom thread_y = 2;
constexpr Atom thread_z = 3;
constexpr Atom block_x = 4;
constexpr Atom end_of_indices = 7;
}  // namespace subindex

// When something holds, or when a block runs.
struct Condition {
  Facts facts;
  bool is_exact = true;  // the facts are enough, as well as necessary
  bool is_possible = true;

  bool is_certain() const { return is_possible && is_exact && facts.empty(); }
};

struct Counter {
  Atom atom = 0;
  std::optional<std::int64_t> trips;  // the most times that the body runs
  // The loop ends only at its header, where the test stays false once it has failed.
  bool is_regular = false;
  bool is_constant = false;  // and the body always runs `trips` times
};

class LaunchForms {
 public:
  LaunchForms(const KernelSummary& kernel, LaunchValues values);

  const KernelSummary& kernel() const { return kernel_; }
  const LaunchValues& values() const { return values_; }
  const Atoms& atoms() const { return atoms_; }

  // For a pointer, the offset from its base. Nothing for other types, and in blocks that never run.
  std::optional<Affine> form(const llvm::Value* value) const;
  // The same, but equal to the value as a signed or unsigned number.
  std::optional<Affine> number(const llvm::Value* value, bool is_signed, const Facts& facts) const;
  // An exact condition means that the block runs once for all subindices that satisfy it.
  Condition reach(const llvm::BasicBlock* block) const;
  Condition condition(const llvm::Value* test, bool outcome, const Facts& facts,
                      unsigned depth = 0) const;
  const Counter& counter(const llvm::Loop* loop) const { return counters_.at(loop); }

 private:
  bool breaks_only_at_end(const llvm::Loop& loop) const;
  void evaluate();
  Affine index_subindex(std::int64_t extent);
  void evaluate_inputs();
  void evaluate_block(const llvm::BasicBlock& block);
  void evaluate_header(const llvm::Loop& loop);
  Condition loop_test(const llvm::Loop& loop) const;
  Condition find_reach(const llvm::BasicBlock& block) const;
  Condition edge(const llvm::BasicBlock& from, const llvm::BasicBlock& to) const;
  Condition raw_condition(const llvm::Value* test, bool outcome, const Facts& facts,
                          unsigned depth = 0) const;
  Condition comparison(const llvm::ICmpInst& compare, bool outcome, const Facts& facts) const;
  Condition ordering(llvm::CmpInst::Predicate predicate, const llvm::Value* left,
                     const llvm::Value* right, const Facts& facts, unsigned depth = 0) const;

  friend class FormBuilder;

  const KernelSummary& kernel_;
  LaunchValues values_;
  llvm::SmallPtrSet<const llvm::Loop*, 2> with_needless_break_;
  std::int64_t thread_split_ = 0;
  std::int64_t wanted_split_ = 0;
  Atoms atoms_;
  llvm::DenseMap<const llvm::Value*, Affine> forms_;
  llvm::DenseMap<const llvm::BasicBlock*, Condition> reach_;
  llvm::DenseMap<const llvm::Loop*, Counter> counters_;
};

// Whether a value has a form: an integer of up to 64 bits, or a pointer.
bool is_tracked(const llvm::Value& value);

}  // namespace lanewise::analysis
