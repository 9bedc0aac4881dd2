#pragma once

// How a launch's accesses move through memory from one slab of its grid to the next. A slab is all
// the blocks that have the same index on one axis.

#include "protocol/footprint.h"

namespace lanewise::protocol {

struct Sweep {
  // Slab s may touch the bytes of `range` that lie in [begin, end) + stride * row, for each row
  // from s * items / items_per_row to ((s + 1) * items - 1) / items_per_row.
  struct Track {
    ByteRange range;
    bool writes = false;
    std::int64_t stride = 0;  // not negative
    std::int64_t items = 1;
    std::int64_t items_per_row = 1;
    std::int64_t begin = 0;
    std::int64_t end = 0;

    void serialize(auto& archive) {
      archive(range, writes, stride, items, items_per_row, begin, end);
    }
  };

  std::uint32_t axis = 0;
  std::int64_t slabs = 1;
  double bytes = 0;  // that it moves
  std::vector<Track> tracks;
  // A CPU's threads keep their atomic sums to themselves until the launch ends.
  bool has_atomics = false;

  void serialize(auto& archive) { archive(axis, slabs, bytes, tracks, has_atomics); }
};

}  // namespace lanewise::protocol
