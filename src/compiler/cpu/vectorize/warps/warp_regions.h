#pragma once

#include "cpu/vectorize/prepare/carried_values.h"
#include "cpu/vectorize/prepare/region_copy.h"
#include "cpu/vectorize/warps/insert_cuts.h"

namespace lanewise::cpu {

// Cuts a thread's code at its markers, and makes the regions of the warp level. Each loads what is
// live at its start, and on every way out stores what is live there and parks its lanes.
class WarpRegions {
 public:
  // A value that lanes keep while they are parked.
  struct Kept : LiveVariable {
    llvm::Type* type;     // in memory
    llvm::Value* memory;  // an array with a place for each thread, or for each warp
  };

  // What a region is told.
  struct Turn {
    llvm::Value* warp;
    llvm::Value* lanes;  // that are due
    llvm::Value* live;
  };

  WarpRegions(llvm::Function& thread, const Cuts& cuts, const Dim3& block, unsigned slots);

  unsigned size() const { return starts_.size(); }
  // In the order of the code, where region i + 1 follows cut i.
  llvm::ArrayRef<Cut> cuts() const { return cuts_; }
  // The address of a field of the abi::Warps, or of a word in it.
  llvm::Value* state(llvm::IRBuilderBase& builder, std::size_t offset,
                     llvm::Value* word = nullptr) const;
  llvm::Value* queues() const { return queues_; }

  // What the lanes at a region's start should agree on.
  llvm::SmallVector<const Kept*> uniforms(unsigned index) const;
  // Whether they are sure to, so that each warp keeps those values once.
  bool are_uniforms_certain() const { return !may_split_warps_; }

  enum class For { whole_warp, turns_lanes, one_thread };
  // The region takes the values of `uniforms`, if they are given.
  Region make(unsigned index, llvm::Function& block, const Turn& turn, For lanes,
              std::optional<llvm::ArrayRef<llvm::Value*>> uniforms) const;

 private:
  RegionCopy::Decided early_parking(unsigned index) const;
  void park(const RegionCopy& copy, const RegionCopy::Exit& exit, const Turn& turn, For who) const;

  llvm::Function& thread_;
  std::vector<Cut> cuts_;
  llvm::SmallVector<llvm::BasicBlock*> starts_;
  std::vector<Kept> kept_;
  llvm::Value* state_;
  llvm::Value* queues_;
  bool counts_live_lanes_;
  bool may_split_warps_;
};

}  // namespace lanewise::cpu
