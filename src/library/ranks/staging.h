#pragma once

#include <span>
#include <vector>

#include "lanewise/stream.h"

namespace lanewise::ranks {

// Lets the host use buffers at one point in a stream. The CPU's are used where they are, and a
// GPU's through pinned copies, so MPI need not know about CUDA.
class Staging {
 public:
  enum class Use { read, write, update };

  explicit Staging(const Stream& stream);

  // The bytes may be used between `begin` and `end`.
  std::span<std::byte> add(const AnyBuffer& buffer, Use use);
  void begin() const { stream_.synchronize(); }
  void end() const;

 private:
  struct Copy {
    AnyBuffer buffer;
    AnyBuffer pinned;
    Use use;
  };

  const Stream& stream_;
  std::vector<Copy> copies_;
};

}  // namespace lanewise::ranks
