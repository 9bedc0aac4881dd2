#pragma once

namespace lanewise::widen {

constexpr unsigned warp_size = 32;

// The threads that run together as the lanes of vectors: `rows` vectors of `width` lanes.
struct Tile {
  unsigned width = 1;
  unsigned rows = 1;

  unsigned lanes() const { return width * rows; }
  bool operator==(const Tile&) const = default;
};

}  // namespace lanewise::widen
