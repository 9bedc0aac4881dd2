#include "io/array.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "lanewise/error.h"

namespace lanewise::cli {

std::span<const DataType> data_types() {
  static constexpr DataType types[] = {
      {"bool", 'b', 1},      {"int8", 'i', 1},        {"int16", 'i', 2},   {"int32", 'i', 4},
      {"int64", 'i', 8},     {"uint8", 'u', 1},       {"uint16", 'u', 2},  {"uint32", 'u', 4},
      {"uint64", 'u', 8},    {"float16", 'f', 2},     {"float32", 'f', 4}, {"float64", 'f', 8},
      {"complex64", 'c', 8}, {"complex128", 'c', 16},
  };
  return types;
}

Layout::Layout(DataType type, std::vector<std::int64_t> shape)
    : type_(type), shape_(std::move(shape)) {
  constexpr std::size_t max_dimensions = 64;  // as in NumPy
  if (shape_.size() > max_dimensions) {
    throw UsageError(fmt::format("a shape has at most {} dimensions", max_dimensions));
  }
  if (std::ranges::any_of(shape_, [](std::int64_t extent) { return extent < 0; })) {
    throw UsageError(fmt::format("the shape of {} has a negative extent", to_string()));
  }
  if (std::ranges::count(shape_, 0) > 0) count_ = 0;
  const std::size_t most = std::numeric_limits<std::ptrdiff_t>::max() / type_.size;
  for (std::int64_t extent : shape_) {
    if (__builtin_mul_overflow(count_, extent, &count_) || count_ > most) {
      throw UsageError(fmt::format("{} is too large: its size in bytes overflows", to_string()));
    }
  }
}

std::vector<std::size_t> Layout::coordinates(std::size_t flat) const {
  std::vector<std::size_t> index(shape_.size());
  for (std::size_t axis = index.size(); axis-- > 0; flat /= shape_[axis]) {
    index[axis] = flat % shape_[axis];
  }
  return index;
}

std::string Layout::to_string() const {
  return fmt::format("{}[{}]", type_.name, fmt::join(shape_, ", "));
}

}  // namespace lanewise::cli
