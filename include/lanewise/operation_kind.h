#pragma once

namespace lanewise {

/// What an operation computes, as read from its code.
enum class OperationKind {
  elementwise,
  reduction,
  matrix_product,
  transpose,
  stencil,
  fused,
  custom,
};

/// How an operation's threads walk through memory.
enum class AccessPattern {
  sequential,  ///< each thread walks neighbouring elements
  coalesced,   ///< neighbouring threads touch neighbouring elements
  strided,     ///< neighbouring threads are a fixed distance apart
  broadcast,   ///< neighbouring threads read the same element
  tiled,       ///< a block moves a tile to or from shared memory
  gather,      ///< read at indices that come from memory
  scatter,     ///< written at indices that come from memory
  random,      ///< at computed indices with no fixed distance between them
  mixed,
  unknown,
};

}  // namespace lanewise
