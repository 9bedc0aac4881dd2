#pragma once

#include <llvm/IR/IRBuilder.h>

#include <optional>

#include "abi/warps.h"
#include "analysis/shapes.h"
#include "lanewise/dim3.h"

namespace lanewise::widen {

using cpu::abi::warp_size;

// The threads that run together as the lanes of vectors: `rows` vectors of `width` lanes.
struct Tile {
  unsigned width = 1;
  unsigned rows = 1;

  unsigned lanes() const { return width * rows; }
  bool operator==(const Tile&) const = default;
};

// Operations through which one thread's code speaks of the tile of threads that runs it. They are
// calls that exist only while a kernel is being widened.
enum class LaneOp {
  // Replaced once the tile is known.
  thread,     // the thread's linear index in its block
  slot,       // its place in interleaved private memory
  slots,      // how many such places there are
  past_tile,  // a number above threadIdx.x in all of the tile
  warp_lane,  // its lane, where the tile is one warp

  column,     // its position in the tile
  row,        //
  row_first,  // (v): the value in the first lane of this row, active or not
  first,      // (v): the value in the first lane of the tile, active or not
  leader,     // (v): the value in the first active lane of this row
  all,        // (c): whether it holds in every lane, active or not
  likely,     // (c): c, which is expected to hold in every lane
  stepping,   // (v, step): v, which is known to grow by the constant step along each row
  address,    // (p): p, through which the tile may make one wide access
  aligned,    // (p, bytes, rest): p, whose first lane leaves that rest when divided by the bytes
  stack,      // (bytes): memory for the whole tile, until its function returns

  block_all,  // (c): whether it holds in every tile of the block, which all come here
  shuffle,    // (v, table): a permute whose source is known for each lane of the warp
  ballot,     // (c): a bit for each active lane in which it holds
  permute,    // (v, lane): that lane's value, or zero if it is not active
  reduce,     // (v, id): the vector reduction with that intrinsic id, over the active lanes

  // A whole warp's accesses to memory, which both CPU engines know: see cpu/matrix/warp_access.h.
  pick,   // (p, row bytes, pattern): a load
  place,  // (p, row bytes, pattern, v): a store
  meet,   // orders the accesses of different lanes
};

llvm::Value* emit(llvm::IRBuilderBase& builder, LaneOp op, llvm::Type* result,
                  llvm::ArrayRef<llvm::Value*> arguments = {});

inline llvm::Value* emit_index(llvm::IRBuilderBase& builder, LaneOp op) {
  return emit(builder, op, builder.getInt32Ty());
}

std::optional<LaneOp> lane_op(const llvm::Value* value);

// The axis of threadIdx that the instruction reads, if it does.
std::optional<unsigned> thread_axis(const llvm::Instruction& instruction);

// Whether the instruction needs the lanes of a whole warp to run together.
bool needs_lockstep(const llvm::Instruction& instruction);

// Whether the module has the callee's code, which after inlining means that it is recursive.
inline bool calls_own_function(const llvm::CallInst& call) {
  return call.getCalledFunction() && !call.getCalledFunction()->isDeclaration();
}

// Marks the parameters and the result of a function that differ from lane to lane.
inline constexpr const char* varying_attribute = "lanewise-varying";

// Needs placed threads.
analysis::Shapes tile_shapes(llvm::Function& function, const Tile& tile);

// Shapes over a whole block, in which only uniformity has meaning.
analysis::Shapes block_shapes(llvm::Function& function);

// Shapes over each warp, for threads that are not placed yet.
analysis::Shapes warp_shapes(llvm::Function& function, const Dim3& block);

}  // namespace lanewise::widen
