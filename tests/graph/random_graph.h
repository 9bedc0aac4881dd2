#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lanewise/lanewise.h"
#include "random_library.h"

namespace lanewise::test {

enum class Role {
  result,
  scratch,            // from Graph::scratch
  scratch_with_data,  // given to Graph::treat_as_scratch
};

// Bytes of one of the graph's buffers.
struct View {
  int buffer = 0;
  std::size_t offset = 0;
  std::size_t bytes = 0;
};

struct RandomNode {
  Operation::Type type = Operation::Type::launch;
  const RandomKernelInfo* kernel = nullptr;
  LaunchConfig config;
  View out, a, b;
  int n = 0, w = 0, shift = 0;
  int c = 0;                     // or a fill's word
  bool takes_parameter = false;  // for c

  // Whether one of its arguments is a view of the buffer.
  bool passes(int buffer) const;
};

// Nodes that have no race within themselves, so that their results are defined.
struct RandomGraph {
  std::size_t buffer_bytes = 0;
  std::vector<Role> roles;
  std::vector<RandomNode> nodes;

  // Whether that also holds if the first buffer is replaced by the second.
  bool may_merge_first_two() const;
  // The nodes, and the source of their kernels.
  std::string to_string() const;
};

RandomGraph make_random_graph(const RandomLibrary& library, std::uint64_t seed);

}  // namespace lanewise::test
