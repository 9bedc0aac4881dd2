#include "lanewise/operation.h"

#include <array>

namespace lanewise {
namespace {

std::vector<Dimensions> dimensions_with(const Operation& operation,
                                        std::int64_t OperationArgument::* bytes) {
  std::vector<Dimensions> dimensions;
  for (const OperationArgument& argument : operation.arguments) {
    if (argument.*bytes > 0) dimensions.push_back(argument.dimensions);
  }
  return dimensions;
}

}  // namespace

std::vector<Dimensions> Operation::input_dimensions() const {
  return dimensions_with(*this, &OperationArgument::bytes_read);
}

std::vector<Dimensions> Operation::output_dimensions() const {
  return dimensions_with(*this, &OperationArgument::bytes_written);
}

std::string_view to_string(OperationKind kind) {
  constexpr std::array names{"elementwise", "reduction", "matrix product", "transpose",
                             "stencil",     "fused",     "custom"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string_view to_string(AccessPattern pattern) {
  constexpr std::array names{"sequential", "coalesced", "strided", "broadcast", "tiled",
                             "gather",     "scatter",   "random",  "mixed",     "unknown"};
  return names.at(static_cast<std::size_t>(pattern));
}

}  // namespace lanewise
