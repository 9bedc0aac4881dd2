#include "matrices.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "buffer.h"
#include "value_kind.h"

namespace lanewise::python {
namespace {

using Size = std::int64_t;

// How a batch of matrices lies in memory.
struct Storage {
  bool is_by_columns = false;
  std::optional<Size> leading_dimension;
  std::optional<Size> batch_stride;
};

class Operand {
 public:
  Operand(const char* name, nb::handle value, Operands& operands) try : name_(name) {
    if (nb::isinstance<Buffer>(value)) {
      const auto& given = nb::cast<const Buffer&>(value);
      axes_ = Axes::packed(given.shape, given.is_column_major);
      is_row_major_ = !given.is_column_major;
      is_column_major_ = given.is_column_major || is_flat(given.shape);
      operands.owners.add(given.owners);
      buffer = given.memory;
      return;
    }
    const auto [array, source] = read_array(value, &axes_);
    is_row_major_ = array.is_row_major;
    is_column_major_ = array.is_column_major;
    if (array.place.offset != 0 || array.place.memory.size() % array.place.element.size != 0 ||
        (axes_.shape.size() < 2 && !array.is_contiguous())) {
      throw UsageError("the array is a strided view, not contiguous");
    }
    operands.owners.add(array.owners_if(!array.is_read_only));
    buffer = array.typed(operands.add(array, source));
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", name, error.what()));
  }

  // 0 is the last axis. The result is 0 for plain memory.
  Size extent(std::size_t from_last) const {
    return axes_.shape.size() < 2 ? 0 : axes_.shape.rbegin()[from_last];
  }
  Size batches() const { return axes_.shape.size() < 3 ? 1 : product_of(axes_.shape, 2); }

  Storage locate(Size rows, Size columns, Size batches, const MatrixStorage& said,
                 MatrixLayout layout) const {
    const bool is_column_layout = layout == MatrixLayout::column_major;
    const Storage as_said{said.transposed != is_column_layout, said.leading_dimension,
                          said.batch_stride};
    if (axes_.shape.size() < 2 || std::min({rows, columns, batches}) < 1) return as_said;
    if (said.leading_dimension || said.batch_stride.value_or(0) != 0) {
      if (is_row_major_ || (is_column_major_ && as_said.is_by_columns)) return as_said;
      fail(
          "is not in the order that its leading dimension or batch stride assumes; leave them "
          "out, and the array's own are taken");
    }
    if (said.batch_stride) batches = 1;

    // The array holds the matrix, or its transpose if the product says so.
    std::optional<Storage> by_strides =
        said.transposed ? from_strides(columns, rows, batches, !as_said.is_by_columns)
                        : from_strides(rows, columns, batches, as_said.is_by_columns);
    if (by_strides) by_strides->is_by_columns ^= said.transposed;
    // Or else the product has already said what the array's order does.
    const bool is_described = (said.transposed || is_column_layout) &&
                              (as_said.is_by_columns ? is_packed_as(columns, rows, batches)
                                                     : is_packed_as(rows, columns, batches));
    if (by_strides && is_described && rows > 1 && columns > 1 &&
        by_strides->is_by_columns != as_said.is_by_columns) {
      fail(
          "is square, so it may mean the matrix or its transpose; leave out `transposed` and the "
          "layout, and pass the array or its `.T`");
    }
    if (is_described) return as_said;
    if (by_strides) return *by_strides;
    fail(fmt::format("has the shape {}, but the product needs {}{}x{}", fmt::join(axes_.shape, "x"),
                     batches > 1 ? fmt::format("{}x", batches) : "",
                     said.transposed ? columns : rows, said.transposed ? rows : columns));
  }

  AnyBuffer buffer;

 private:
  [[noreturn]] void fail(std::string_view problem) const {
    throw UsageError(fmt::format("matmul: {} {}", name_, problem));
  }

  static Size product_of(const Dimensions& shape, std::size_t without_last) {
    return std::reduce(shape.begin(), shape.end() - without_last, Size{1}, std::multiplies());
  }

  // Rows may be spread over several axes, and batches stacked in one.
  static bool holds(const Dimensions& shape, Size rows, Size columns, Size batches) {
    const Size all_rows = product_of(shape, 1);
    return shape.back() == columns && all_rows % rows == 0 && all_rows / rows == batches &&
           (batches == 1 || shape.size() == 2 || shape.rbegin()[1] == rows);
  }

  // Whether its memory is such rows, one after another.
  bool is_packed_as(Size rows, Size columns, Size batches) const {
    const Dimensions& shape = axes_.shape;
    return (is_row_major_ && holds(shape, rows, columns, batches)) ||
           (is_column_major_ && holds({shape.rbegin(), shape.rend()}, rows, columns, batches));
  }

  // Nothing if the shape is another.
  std::optional<Storage> from_strides(Size rows, Size columns, Size batches,
                                      bool prefers_columns) const {
    const auto& [shape, strides] = axes_;
    if (extent(1) != rows || extent(0) != columns ||
        (this->batches() != batches && this->batches() != 1)) {
      return is_row_major_ && holds(shape, rows, columns, batches) ? std::optional(Storage())
                                                                   : std::nullopt;
    }
    const Size down = strides.rbegin()[1], across = strides.back();
    const bool fits_rows = (columns == 1 || across == 1) && (rows == 1 || down >= columns);
    const bool fits_columns = (rows == 1 || down == 1) && (columns == 1 || across >= rows);
    if (!fits_rows && !fits_columns)
      fail("has gaps within both its rows and its columns; pass a copy");
    if (fits_columns && (prefers_columns || !fits_rows)) {
      return Storage{true, columns == 1 ? rows : across, batch_stride()};
    }
    return Storage{false, rows == 1 ? columns : down, batch_stride()};
  }

  // 0 for a single matrix, which all the batches then share.
  Size batch_stride() const {
    const auto& [shape, strides] = axes_;
    Size stride = 0;
    Size inner = 1;
    for (std::size_t axis = shape.size() - 2; axis-- > 0; inner *= shape[axis]) {
      if (shape[axis] == 1) continue;
      if (inner == 1) stride = strides[axis];
      if (strides[axis] != stride * inner) fail("has batches at uneven distances; pass a copy");
    }
    return stride;
  }

  const char* name_;
  Axes axes_;
  bool is_row_major_ = true;
  bool is_column_major_ = true;
};

}  // namespace

std::pair<Matmul, MatmulBuffers> fit_to_arrays(Matmul product, Operands& operands, nb::handle a,
                                               nb::handle b, nb::handle c, nb::handle bias) {
  const Operand left("a", a, operands), right("b", b, operands), result("c", c, operands);
  const MatmulBuffers buffers{left.buffer, right.buffer, result.buffer,
                              bias.is_none() ? AnyBuffer() : operands.add(bias, "bias")};
  if (product.m == 0) {
    product.m = result.extent(1);
    if (product.batches == 1) product.batches = result.batches();
  }
  if (product.n == 0) product.n = result.extent(0);
  if (product.k == 0) product.k = left.extent(product.a.transposed ? 1 : 0);
  if (product.c.transposed) return {product, buffers};  // which is refused

  MatrixLayout& layout = product.config.layout;
  const bool was_by_columns = layout == MatrixLayout::column_major;
  const std::array found{left.locate(product.m, product.k, product.batches, product.a, layout),
                         right.locate(product.k, product.n, product.batches, product.b, layout),
                         result.locate(product.m, product.n, product.batches, product.c, layout)};
  const bool is_by_columns = found[2].is_by_columns;
  const Size bias_size = was_by_columns ? product.m : product.n;
  if (!bias.is_none() && is_by_columns != was_by_columns) {
    throw UsageError(fmt::format("matmul: a bias for each {} needs c in {}'s order",
                                 was_by_columns ? "column" : "row",
                                 was_by_columns ? "Fortran" : "C"));
  }
  if (!bias.is_none() && buffers.bias.element_type().kind != Type::Kind::none &&
      std::cmp_not_equal(buffers.bias.size(), bias_size)) {
    throw UsageError(fmt::format("matmul: the bias has {} elements, but needs {}",
                                 buffers.bias.size(), bias_size));
  }
  layout = is_by_columns ? MatrixLayout::column_major : MatrixLayout::row_major;
  const std::array described{&product.a, &product.b, &product.c};
  for (std::size_t i = 0; i < found.size(); ++i) {
    *described[i] = {
        found[i].is_by_columns != is_by_columns, found[i].leading_dimension,
        described[i]->batch_stride ? described[i]->batch_stride : found[i].batch_stride};
  }
  return {product, buffers};
}

}  // namespace lanewise::python
