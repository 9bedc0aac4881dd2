#include "sparse/product.h"

#include "front/numbers.h"

namespace lanewise::sparse {
namespace {

using namespace front;

size_t bytes_of(cusparseIndexType_t type) { return type == CUSPARSE_INDEX_64I ? 8 : 4; }

// One product of the batch. Every index is checked, since a wrong one would corrupt the process.
template <class Input, class Result, class Index>
class Loops {
 public:
  using Sum = Wide<Input>;

  Loops(const Product& product, const char* function, int64_t batch, Sum alpha, Sum beta)
      : product_(product),
        a_(product.a),
        b_(product.b),
        c_(product.c),
        function_(function),
        first_outer_(batch * a_.outer_stride),
        indices_(static_cast<const Index*>(a_.inner) + batch * a_.stride),
        values_(static_cast<const Input*>(a_.values) + batch * a_.stride),
        factors_(static_cast<const Input*>(b_.values) + batch * b_.stride),
        results_(static_cast<Result*>(c_.values) + batch * c_.stride),
        alpha_(alpha),
        beta_(beta) {}

  void run(cpu::Team& team, double nanoseconds) const {
    if (a_.format != CUSPARSE_FORMAT_COO &&
        (a_.format == CUSPARSE_FORMAT_CSC) == product_.transposes_a) {
      const auto piece = static_cast<int64_t>(static_cast<double>(c_.rows) * 20'000 / nanoseconds);
      team.share_range(c_.rows, std::max<int64_t>(piece, 1), nanoseconds,
                       [&](int64_t first, int64_t count) { gather(first, first + count); });
    } else {
      team.share(c_.columns, nanoseconds, [&](int64_t column) { scatter(column); });
    }
  }

 private:
  static constexpr int64_t wide = 32;

  int64_t checked(int64_t index, int64_t bound) const {
    index -= a_.base;
    if (static_cast<size_t>(index) >= static_cast<size_t>(bound)) [[unlikely]] {
      throw_fault(function_, "an index or an offset of the sparse matrix is out of range");
    }
    return index;
  }
  int64_t outer(int64_t i, int64_t bound) const {
    return checked(a_.outer_type == CUSPARSE_INDEX_64I
                       ? static_cast<const int64_t*>(a_.outer)[first_outer_ + i]
                       : static_cast<const std::int32_t*>(a_.outer)[first_outer_ + i],
                   bound);
  }
  int64_t offset(int64_t line) const { return outer(line, a_.entries + 1); }

  Sum value(int64_t entry) const {
    return conjugate_if(product_.conjugates_a, static_cast<Sum>(values_[entry]));
  }
  Sum factor(Input stored) const {
    return conjugate_if(product_.conjugates_b, static_cast<Sum>(stored));
  }
  Sum factor(int64_t row, int64_t column) const {
    return factor(factors_[row * b_.row_step + column * b_.column_step]);
  }
  void store(int64_t row, int64_t column, Sum sum) const {
    Result& result = results_[row * c_.row_step + column * c_.column_step];
    result =
        Result(beta_ == Sum() ? alpha_ * sum : alpha_ * sum + beta_ * static_cast<Sum>(result));
  }

  // Each line of A makes one row of C, and is read once for `width` of its columns.
  template <int64_t width>
  void gather_columns(int64_t first, int64_t end, int64_t column) const {
    for (int64_t row = first; row < end; ++row) {
      std::array<Sum, width> sums{};
      for (int64_t entry = offset(row), last = offset(row + 1); entry < last; ++entry) {
        const int64_t index = checked(indices_[entry], b_.rows);
        const Sum by = value(entry);
        const Input* start = factors_ + index * b_.row_step + column * b_.column_step;
        // Only rows that are contiguous are taken so wide, and the compiler must know that.
        const int64_t step = width == wide ? 1 : b_.column_step;
        for (int64_t j = 0; j < width; ++j) sums[j] += by * factor(start[j * step]);
      }
      for (int64_t j = 0; j < width; ++j) store(row, column + j, sums[j]);
    }
  }

  void gather(int64_t first, int64_t end) const {
    int64_t column = 0;
    for (; column + wide <= c_.columns && b_.column_step == 1; column += wide) {
      gather_columns<wide>(first, end, column);
    }
    for (; column + 4 <= c_.columns; column += 4) gather_columns<4>(first, end, column);
    for (; column < c_.columns; ++column) gather_columns<1>(first, end, column);
  }

  void scatter(int64_t column) const {
    std::vector<Sum> sums(c_.rows);
    if (a_.format == CUSPARSE_FORMAT_COO) {
      for (int64_t entry = 0; entry < a_.entries; ++entry) {
        int64_t to = outer(entry, a_.rows);
        int64_t from = checked(indices_[entry], a_.columns);
        if (product_.transposes_a) std::swap(to, from);
        sums[to] += value(entry) * factor(from, column);
      }
    } else {
      for (int64_t line = 0; line < b_.rows; ++line) {
        const Sum by = factor(line, column);
        for (int64_t entry = offset(line), last = offset(line + 1); entry < last; ++entry) {
          sums[checked(indices_[entry], c_.rows)] += value(entry) * by;
        }
      }
    }
    for (int64_t row = 0; row < c_.rows; ++row) store(row, column, sums[row]);
  }

  const Product& product_;
  const Sparse a_;
  const Dense b_, c_;
  const char* function_;
  int64_t first_outer_;
  const Index* indices_;
  const Input *values_, *factors_;
  Result* results_;
  Sum alpha_, beta_;
};

void check(const Submission& call, const char* name, const Dense& matrix) {
  if (matrix.rows == 0 || matrix.columns == 0) return;
  call.check_array(name, matrix.values,
                   (matrix.batches - 1) * matrix.stride + (matrix.rows - 1) * matrix.row_step +
                       (matrix.columns - 1) * matrix.column_step + 1,
                   size_of(matrix.type));
}

void check(const Submission& call, const Sparse& a) {
  const int64_t entries = (a.batches - 1) * a.stride + a.entries;
  const int64_t outer = a.format == CUSPARSE_FORMAT_COO   ? a.entries
                        : a.format == CUSPARSE_FORMAT_CSR ? a.rows + 1
                                                          : a.columns + 1;
  call.check_array("A's first array", a.outer, (a.batches - 1) * a.outer_stride + outer,
                   bytes_of(a.outer_type));
  call.check_array("A's indices", a.inner, entries, bytes_of(a.inner_type));
  call.check_array("A's values", a.values, entries, size_of(a.type));
}

}  // namespace

Product::Product(cusparseOperation_t op_a, cusparseOperation_t op_b, const Sparse& given_a,
                 const Dense& given_b, const Dense& c, cudaDataType compute)
    : a(given_a),
      b(given_b),
      c(c),
      transposes_a(op_a != CUSPARSE_OPERATION_NON_TRANSPOSE),
      conjugates_a(op_a == CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE),
      conjugates_b(op_b == CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE) {
  require(std::max<unsigned>(op_a, op_b) <= CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE);
  if (op_b != CUSPARSE_OPERATION_NON_TRANSPOSE) {
    std::swap(b.rows, b.columns);
    std::swap(b.row_step, b.column_step);
  }
  require(c.rows == (transposes_a ? a.columns : a.rows) &&
          b.rows == (transposes_a ? a.rows : a.columns) && b.columns == c.columns);
  require((a.batches == 1 || a.batches == c.batches) && (b.batches == 1 || b.batches == c.batches));
  if (a.batches == 1) a.outer_stride = a.stride = 0;
  if (b.batches == 1) b.stride = 0;
  const cudaDataType sum = with_floating_type(a.type, []<class T> { return data_type<Wide<T>>; });
  if (b.type != a.type || (c.type != a.type && c.type != sum) || compute != sum) {
    lack("that mix of types");
  }
}

void Product::submit(const Submission& call, const void* alpha, const void* beta,
                     bool has_device_scalars) const {
  if (c.rows == 0 || c.columns == 0) return;
  check(call, a);
  check(call, "the dense input", b);
  check(call, "the result", c);
  const auto each = static_cast<double>((a.entries + c.rows) * (c.columns + 3)) / 4;
  const auto submit_as = [&]<class Input, class Result, class Index> {
    using Sum = Wide<Input>;
    const auto scalar = [&](const void* address) {
      return Scalar<Sum>(call, static_cast<const Sum*>(address), has_device_scalars);
    };
    call.enqueue(each * static_cast<double>(c.batches),
                 [=, *this, function = call.function, alpha = scalar(alpha),
                  beta = scalar(beta)](cpu::Team& team) {
                   for (int64_t batch = 0; batch < c.batches; ++batch) {
                     Loops<Input, Result, Index>(*this, function, batch, alpha.get(), beta.get())
                         .run(team, each);
                   }
                 });
  };
  with_floating_type(a.type, [&]<class Input> {
    with_type<Input, Wide<Input>>(c.type, [&]<class Result> {
      a.inner_type == CUSPARSE_INDEX_64I ? submit_as.operator()<Input, Result, int64_t>()
                                         : submit_as.operator()<Input, Result, std::int32_t>();
    });
  });
}

}  // namespace lanewise::sparse
