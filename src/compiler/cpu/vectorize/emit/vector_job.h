#pragma once

#include <llvm/IR/Function.h>
#include <llvm/Target/TargetMachine.h>

#include <functional>
#include <optional>
#include <string>

#include "protocol/cpu.h"
#include "protocol/variant.h"
#include "widen/lane_ops.h"

namespace lanewise::cpu {

// A function that does the work of a scalar one for `lanes` values at once.
struct VectorFunction {
  std::string name;
  unsigned lanes = 0;
};

// What the vectoriser needs to know about the processor.
struct VectorTarget {
  unsigned register_bits = 128;
  unsigned registers = 16;
  bool has_mask_registers = false;
  bool has_fast_gather = false;
  std::function<std::optional<VectorFunction>(llvm::StringRef scalar_name)> vector_function;
  llvm::TargetMachine* machine = nullptr;
  // Picks a register's 32-bit lanes by the low bits of another's. Not every processor has one.
  llvm::Intrinsic::ID permute = llvm::Intrinsic::not_intrinsic;

  // Whether one instruction loads or stores some of the values, of so many bytes, in a register.
  bool has_masked_access(std::int64_t size) const {
    return has_mask_registers || (size >= 4 && register_bits >= 256);
  }
};

// What the vectoriser's passes share for one kernel: what they may rely on, and what they did.
class VectorJob {
 public:
  VectorJob(const protocol::Specialization& facts, VectorTarget target, const CodeChoices& asked);

  const protocol::Specialization facts;
  const VectorTarget target;
  const CodeChoices asked;
  CodeChoices made;
  // The kernel is so large that loops must stand in for an access written out for each lane.
  bool is_compact = false;
  // See block_rows.h. It starts as whether that is safe, and ends as whether it is done.
  bool takes_block_rows = false;
  std::vector<Remark> remarks;
  int prefetch_distance = 0;      // as planned; `made` has it once an access uses it
  std::int64_t output_bytes = 0;  // that each block stores to buffers which are never read
  std::string why_warps;          // if the kernel runs warp by warp, with the source line
  protocol::DispatchFacts dispatch;
  // The functions that the block's code calls. A vector version is known by its scalar function,
  // its lanes, and which of its parameters are uniform.
  std::vector<llvm::Function*> functions;
  std::map<std::tuple<llvm::Function*, unsigned, std::vector<bool>>, llvm::Function*>
      vector_versions;

  // Repeated remarks are kept once.
  void remark(const llvm::Instruction& instruction, std::string text);
  // The plan reports the lanes of the region that does the most work.
  void note_region(const widen::Tile& tile, double work, bool speculates,
                   const llvm::Function& region);

 private:
  double most_work_ = -1;
};

}  // namespace lanewise::cpu
