#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lanewise/buffer.h"
#include "lanewise/export.h"
#include "lanewise/kernel.h"
#include "lanewise/matmul.h"
#include "lanewise/operation_kind.h"

namespace lanewise {

using Dimensions = std::vector<std::int64_t>;

/// A kernel's parameter, a pointer within one, or a variable that the kernel uses.
struct OperationArgument {
  std::string name;   ///< such as "n" or "batch.rows[2]"
  std::string value;  ///< a number, or a buffer's label

  // The rest is for a buffer.
  AnyBuffer buffer;
  Dimensions dimensions;        ///< as labelled, or else its number of elements
  std::int64_t bytes_read = 0;  ///< the span from the first byte that may be read to the last
  std::int64_t bytes_written = 0;
  AccessPattern pattern = AccessPattern::unknown;
};

/// A node of a graph, or a step of an executable.
struct LANEWISE_API Operation {
  enum class Type { launch, copy, fill, matmul };

  Type type = Type::launch;
  std::string name;
  std::optional<Kernel> kernel;  ///< for a launch that is not fused
  LaunchConfig config;
  std::vector<OperationArgument> arguments;
  OperationKind kind = OperationKind::custom;
  AccessPattern pattern = AccessPattern::unknown;
  /// The earlier operations of the same list that it waits for.
  std::vector<std::size_t> dependencies;

  // The rest is for a step.
  std::vector<std::size_t> originals;  ///< the nodes whose work it does
  std::vector<std::string> forms;      ///< how they were fused, such as "same thread"
  double bytes_saved = 0;              ///< of memory traffic in each run
  std::optional<CodeInfo> code;        ///< for a launch
  std::optional<MatmulPlan> matmul;    ///< for a matrix product

  bool is_fused() const { return originals.size() > 1; }
  /// One for each buffer that it may read, or write.
  std::vector<Dimensions> input_dimensions() const;
  std::vector<Dimensions> output_dimensions() const;
};

/// As explanations spell them, such as "matrix product".
LANEWISE_API std::string_view to_string(OperationKind kind);
LANEWISE_API std::string_view to_string(AccessPattern pattern);

/// Why a node is not in the same step as an earlier one that it depends on.
struct Refusal {
  std::size_t earlier = 0;
  std::size_t later = 0;
  std::string reason;
  std::string source_line;  ///< "file:line", or empty
};

}  // namespace lanewise
