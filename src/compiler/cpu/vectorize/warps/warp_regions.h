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
    llvm::Value* memory;  // an array with a place for each thread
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
  // For a whole warp, with those values.
  Region for_whole_warp(unsigned index, llvm::Function& block, const Turn& turn,
                        llvm::ArrayRef<llvm::Value*> uniforms) const {
    return make(index, block, turn, uniforms);
  }
  Region for_any_lanes(unsigned index, llvm::Function& block, const Turn& turn) const {
    return make(index, block, turn, std::nullopt);
  }

 private:
  Region make(unsigned index, llvm::Function& block, const Turn& turn,
              std::optional<llvm::ArrayRef<llvm::Value*>> uniforms) const;
  RegionCopy::Decided early_parking(unsigned index) const;
  void park(const RegionCopy& copy, const RegionCopy::Exit& exit, llvm::Value* warp) const;

  llvm::Function& thread_;
  std::vector<Cut> cuts_;
  llvm::SmallVector<llvm::BasicBlock*> starts_;
  std::vector<Kept> kept_;
  llvm::Value* state_;
  llvm::Value* queues_;
  bool counts_live_lanes_;
};

}  // namespace lanewise::cpu
