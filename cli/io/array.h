#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lanewise::cli {

struct DataType {
  std::string_view name;  // NumPy's
  char kind;              // NumPy's letter: b, i, u, f or c
  std::size_t size;

  // A complex number's real part, or else the whole.
  std::size_t part_size() const { return kind == 'c' ? size / 2 : size; }

  bool operator==(const DataType&) const = default;
};

std::span<const DataType> data_types();

// The type and shape of an array in C order.
class Layout {
 public:
  // Throws UsageError if an extent is negative or the size in bytes overflows.
  Layout(DataType type, std::vector<std::int64_t> shape);

  const DataType& type() const { return type_; }
  const std::vector<std::int64_t>& shape() const { return shape_; }
  std::size_t count() const { return count_; }
  std::size_t bytes() const { return count_ * type_.size; }

  // The index along each axis of the element that is `flat` from the first.
  std::vector<std::size_t> coordinates(std::size_t flat) const;

  // For example "float32[4, 8]".
  std::string to_string() const;

  bool operator==(const Layout&) const = default;

 private:
  DataType type_;
  std::vector<std::int64_t> shape_;
  std::size_t count_ = 1;
};

// An array in host memory, in C order and the host's byte order.
struct Array {
  explicit Array(Layout shaped) : layout(std::move(shaped)), data(layout.bytes()) {}

  Layout layout;
  std::vector<std::byte> data;
};

}  // namespace lanewise::cli
