#pragma once

#include "cpu/vectorize/emit/row_access.h"

namespace lanewise::cpu {

// The addresses of an access with no known step, as that of one active lane and a 32-bit offset for
// each lane. Those take half the registers that pointers do, and can be compared cheaply.
class LaneOffsets {
 public:
  // Whether the lanes differ only by 32-bit indices, into a buffer that is small.
  static bool applies(VectorBuilder& builder, const RowAccess& access);

  // If no lane is active, the addresses are of no use.
  LaneOffsets(VectorBuilder& builder, const RowAccess& access, unsigned row, llvm::Value* lanes);

  llvm::Value* pointers() const;
  llvm::Value* leader() const { return leader_; }
  llvm::Value* offsets() const { return offsets_; }

  // Whether the active lanes of each register's worth are contiguous.
  llvm::Value* are_runs() const;
  // These two need that.
  llvm::Value* load_runs() const;
  void store_runs(llvm::Value* values) const;

  // Whether each register's worth of lanes, which must all be active, stays within an aligned
  // window of two registers. A permute then picks their values from it.
  llvm::Value* are_in_windows() const;
  llvm::Value* load_windows() const;

  // Scatters with no branch, which is faster unless few lanes are active. One must be.
  void store_in_every_lane(llvm::Value* values) const;

 private:
  std::int64_t window_bytes() const { return builder_.target.register_bits / 4; }
  llvm::Value* places() const;
  unsigned run_lanes() const;
  llvm::Value* start_of_run(unsigned first) const;

  VectorBuilder& builder_;
  const RowAccess& access_;
  llvm::Value* lanes_;
  llvm::Value* leader_ = nullptr;
  llvm::Value* offsets_ = nullptr;
};

// Emits `body` for every lane of a row with an active one, whose address the inactive ones get.
void for_each_safe_address(VectorBuilder& builder, const RowAccess& access, unsigned row,
                           llvm::function_ref<void(llvm::Value*)> body);

// The terms of an address that differ along a row, with their factors.
inline auto varying_terms(const widen::AddressSum& sum, const analysis::Shapes& shapes) {
  return make_filter_range(sum.terms, [&shapes](const auto& term) {
    return !shapes.of(term.first.first).x.is_uniform();
  });
}

// Whether only the lane's place, and integer arithmetic that keeps neighbours near, make it vary.
bool is_index_arithmetic(const llvm::Value* index, const analysis::Shapes& shapes);

// Whether an address with no known step is likely to be contiguous in most runs of lanes all the
// same, as `a[t ^ gap]` and `a[min(i, n - 1)]` are. That is then worth a test at run time.
bool may_form_runs(llvm::Instruction& access, const analysis::Shapes& shapes,
                   widen::AddressSums& sums);

}  // namespace lanewise::cpu
