// D = epilogue(alpha A B + beta C).

#include <cstring>
#include <numbers>

#include "blas/lt.h"
#include "blas/product.h"
#include "cpu/matmul/activation.h"

using namespace lanewise;
using namespace lanewise::blas;

namespace {

constexpr unsigned uses_aux = 128;

// A matrix as it takes part, whatever its order and its operation.
struct View {
  View(const void* start, const Layout& layout, Op op = CUBLAS_OP_N)
      : arrays(start, layout.type, layout.stride),
        rows(static_cast<int64_t>(layout.rows)),
        columns(static_cast<int64_t>(layout.columns)),
        ld(layout.ld),
        is_by_rows((layout.order == CUBLASLT_ORDER_ROW) == (op == CUBLAS_OP_N)),
        is_conjugate(op == CUBLAS_OP_C &&
                     (layout.type == CUDA_C_32F || layout.type == CUDA_C_64F)) {
    if (layout.order > CUBLASLT_ORDER_ROW) lack("an order of tiles");
    if (op != CUBLAS_OP_N) std::swap(rows, columns);
  }

  View flipped() const {
    View other = *this;
    std::swap(other.rows, other.columns);
    other.is_by_rows = !is_by_rows;
    return other;
  }

  int64_t span() const {
    return is_by_rows ? span_of(columns, rows, ld) : span_of(rows, columns, ld);
  }
  int64_t row_step() const { return is_by_rows ? ld.value : 1; }
  void* address(int64_t batch, int64_t row, int64_t column) const {
    return arrays.address(batch, row * row_step() + column * (is_by_rows ? 1 : ld.value));
  }
  Matrices matrices() const {
    if (is_conjugate && !is_by_rows) lack("the conjugate of a matrix in that order");
    return {arrays, ld, is_conjugate ? CUBLAS_OP_C : is_by_rows ? CUBLAS_OP_T : CUBLAS_OP_N};
  }

  // Calls `use(value, element)` for each of `values` and the element of a column that goes with it.
  template <class Sum>
  void pair_up(const Block& block, int64_t column, std::span<Sum> values, const auto& use) const {
    with_type<float, double, Float16, BFloat16>(arrays.type, [&]<class T> {
      T* elements = static_cast<T*>(address(block.batch, block.row, column));
      const int64_t step = row_step();
      for (size_t i = 0; i < values.size(); ++i) use(values[i], elements[i * step]);
    });
  }

  Arrays arrays;
  Size rows, columns, ld;
  bool is_by_rows, is_conjugate;
};

template <class T>
Wide<T> widen(T value) {
  return static_cast<Wide<T>>(value);
}

constexpr auto store = []<class T>(auto value, T& element) {
  element = T(static_cast<Wide<T>>(value));
};

template <class T>
T gelu_slope(T x) {
  constexpr T cubic = 0.044715;
  constexpr T scale = std::numbers::sqrt2_v<T> * std::numbers::inv_sqrtpi_v<T>;
  const T tangent = std::tanh(scale * (x + cubic * x * x * x));
  return (1 + tangent + x * (1 - tangent * tangent) * scale * (1 + 3 * cubic * x * x)) / 2;
}

class Multiplication {
 public:
  Multiplication(const Operation& operation, const View& a, const View& b, const View& c,
                 const View& d, Size batches)
      : operation_(operation), a_(a), b_(b), c_(c), d_(d), batches_(batches) {
    require(a.rows == d.rows.value && b.columns == d.columns.value && a.columns == b.rows.value &&
            c.rows == d.rows.value && c.columns == d.columns.value);
    const cudaDataType type = d.arrays.type;
    const cudaDataType scale =
        Product::scale_type(a.arrays.type, b.arrays.type, type, operation.compute);
    if (scale != operation.scale || c.arrays.type != type) lack("that mix of types");
    if (operation.pointer_mode > CUBLASLT_POINTER_MODE_DEVICE) lack("a vector of scales");
    check_epilogue();
    // With no epilogue, the transposed product serves a result that is stored by rows.
    if (d.is_by_rows && operation.epilogue == CUBLASLT_EPILOGUE_DEFAULT) {
      std::tie(a_, b_, c_, d_) = std::tuple(b.flipped(), a.flipped(), c.flipped(), d.flipped());
    }
    const bool is_real = type != CUDA_R_32I && type != CUDA_C_32F && type != CUDA_C_64F;
    if (!is_real && (operation.epilogue != CUBLASLT_EPILOGUE_DEFAULT || !is_direct())) {
      lack("an epilogue, or a change of order, for integers or complex numbers");
    }
  }

  void submit(Call& call, const void* alpha, const void* beta) const {
    const Product product(d_.rows, d_.columns, a_.columns, batches_, a_.matrices(), b_.matrices());
    const Factor by(call, beta, operation_.scale);
    product.check_inputs(call);
    call.check("D", d_.arrays, d_.span(), batches_);
    if (call.has_device_scalars || by.get() != 0.0) call.check("C", c_.arrays, c_.span(), batches_);
    if (has(CUBLASLT_EPILOGUE_BIAS) || sums_input())
      call.check("the bias", bias().arrays, bias().rows, batches_);
    if (has(uses_aux)) call.check("the auxiliary matrix", aux().arrays, aux().span(), batches_);
    call.submit(product.nanoseconds(),
                [=, *this, alpha = Factor(call, alpha, operation_.scale)](Team& team) {
                  product.share_blocks(team, [&](const Block& block) {
                    if (is_direct()) return compute_in_place(product, block, alpha.get(), by.get());
                    with_sums([&]<class Sum> {
                      compute_apart<Sum>(product, block, alpha.get().real(), by.get().real());
                    });
                  });
                  if (sums_input()) with_sums([&]<class Sum> { sum_input<Sum>(team); });
                });
  }

 private:
  bool has(unsigned flag) const { return (operation_.epilogue & flag) != 0; }
  bool sums_input() const { return has(CUBLASLT_EPILOGUE_BGRADA | CUBLASLT_EPILOGUE_BGRADB); }

  void check_epilogue() const {
    constexpr std::array known{
        CUBLASLT_EPILOGUE_DEFAULT,   CUBLASLT_EPILOGUE_RELU,          CUBLASLT_EPILOGUE_BIAS,
        CUBLASLT_EPILOGUE_RELU_BIAS, CUBLASLT_EPILOGUE_GELU,          CUBLASLT_EPILOGUE_GELU_BIAS,
        CUBLASLT_EPILOGUE_GELU_AUX,  CUBLASLT_EPILOGUE_GELU_AUX_BIAS, CUBLASLT_EPILOGUE_DGELU,
        CUBLASLT_EPILOGUE_BGRADA,    CUBLASLT_EPILOGUE_BGRADB};
    if (std::ranges::count(known, operation_.epilogue) == 0) {
      lack("the epilogue " + std::to_string(operation_.epilogue));
    }
  }

  cudaDataType type_or_results(std::int32_t type) const {
    return type < 0 ? d_.arrays.type : static_cast<cudaDataType>(type);
  }
  View bias() const {
    const std::uint64_t length = has(CUBLASLT_EPILOGUE_BGRADB) ? d_.columns : d_.rows;
    return {operation_.bias,
            {.type = type_or_results(operation_.bias_type),
             .rows = length,
             .columns = 1,
             .stride = operation_.bias_stride}};
  }
  View aux() const {
    return {operation_.aux,
            {type_or_results(operation_.aux_type), static_cast<std::uint64_t>(d_.rows),
             static_cast<std::uint64_t>(d_.columns), operation_.aux_ld, CUBLASLT_ORDER_COL, 1,
             operation_.aux_stride}};
  }

  // Whether the library's own product can do it all.
  bool is_direct() const {
    return !d_.is_by_rows && !c_.is_by_rows && !has(uses_aux) &&
           (!has(CUBLASLT_EPILOGUE_BIAS) ||
            type_or_results(operation_.bias_type) == d_.arrays.type);
  }

  void with_sums(const auto& use) const {
    with_type<float, double>(d_.arrays.type == CUDA_R_64F ? CUDA_R_64F : CUDA_R_32F, use);
  }

  void compute_in_place(const Product& product, const Block& block, DoubleComplex alpha,
                        DoubleComplex beta) const {
    const bool copies = beta != 0.0 && c_.arrays.start != d_.arrays.start;
    for (int64_t column = block.column; copies && column < block.column + block.columns; ++column) {
      std::memcpy(d_.address(block.batch, block.row, column),
                  c_.address(block.batch, block.row, column), block.rows * size_of(d_.arrays.type));
    }
    product.compute(
        block,
        {d_.address(block.batch, block.row, block.column), d_.arrays.type, d_.ld, alpha, beta,
         has(CUBLASLT_EPILOGUE_BIAS) ? bias().address(block.batch, block.row, 0) : nullptr,
         has(CUBLASLT_EPILOGUE_RELU)   ? Activation::relu
         : has(CUBLASLT_EPILOGUE_GELU) ? Activation::gelu
                                       : Activation::none});
  }

  template <class Sum>
  void compute_apart(const Product& product, const Block& block, double alpha, Sum beta) const {
    std::vector<Sum> sums(block.rows * block.columns);
    product.compute(block, {sums.data(), data_type<Sum>, block.rows, alpha, 0});
    for (int64_t i = 0; i < block.columns; ++i) {
      const std::span<Sum> values(&sums[i * block.rows], block.rows);
      const int64_t column = block.column + i;
      if (beta != 0) {
        c_.pair_up(block, column, values, [&](Sum& sum, auto old) { sum += beta * widen(old); });
      }
      if (has(CUBLASLT_EPILOGUE_BIAS)) {
        bias().pair_up(block, 0, values, [](Sum& sum, auto term) { sum += widen(term); });
      }
      if (operation_.epilogue == CUBLASLT_EPILOGUE_DGELU) {
        aux().pair_up(block, column, values, [](Sum& sum, auto x) { sum *= gelu_slope(widen(x)); });
      } else if (has(uses_aux)) {
        aux().pair_up(block, column, values, store);
      }
      if (has(CUBLASLT_EPILOGUE_GELU)) cpu::apply_gelu(values);
      if (has(CUBLASLT_EPILOGUE_RELU)) {
        for (Sum& sum : values) sum = std::max<Sum>(sum, 0);
      }
      d_.pair_up(block, column, values, store);
    }
  }

  // The gradient of a bias is the sum of an input along k.
  template <class Sum>
  void sum_input(Team& team) const {
    const View input = has(CUBLASLT_EPILOGUE_BGRADA) ? a_ : b_.flipped();
    for (int64_t batch = 0; batch < batches_; ++batch) {
      team.share_range(input.rows, 256, Call::time_for<Sum>(4 * input.span()),
                       [&](int64_t first, int64_t count) {
                         std::vector<Sum> sums(count);
                         for (int64_t column = 0; column < input.columns; ++column) {
                           input.pair_up({batch, first}, column, std::span(sums),
                                         [](Sum& sum, auto term) { sum += widen(term); });
                         }
                         bias().pair_up({batch, first}, 0, std::span(sums), store);
                       });
    }
  }

  Operation operation_;
  View a_, b_, c_, d_;
  Size batches_;
};

struct Operand {
  const void* start;
  cublasLtMatrixLayout_t layout;
};

Multiplication describe(cublasLtMatmulDesc_t descriptor, Operand a, Operand b, Operand c,
                        Operand d) {
  const Operation& operation = at(reinterpret_cast<const Operation*>(descriptor));
  const Size batches = at(reinterpret_cast<const Layout*>(d.layout)).batches;
  const auto view = [&](Operand operand, Op op) {
    Layout layout = at(reinterpret_cast<const Layout*>(operand.layout));
    require(layout.batches == batches || layout.batches == 1);
    if (layout.batches == 1) layout.stride = 0;
    return View(operand.start, layout, op);
  };
  return {operation,
          view(a, operation.op_a),
          view(b, operation.op_b),
          view(c.layout ? c : Operand{c.start, d.layout}, operation.op_c),
          view(d, CUBLAS_OP_N),
          batches};
}

void suggest(cublasLtHandle_t handle, cublasLtMatmulDesc_t product, cublasLtMatrixLayout_t a,
             cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
             cublasLtMatmulPreference_t, int wanted, cublasLtMatmulHeuristicResult_t* results,
             int* found) {
  Entry::context_at(handle);
  at(found) = 0;
  require(wanted > 0 && results);
  describe(product, {nullptr, a}, {nullptr, b}, {nullptr, c}, {nullptr, d});
  *results = {.wavesCount = 1};
  *found = 1;
}

}  // namespace

LANEWISE_DEFINE(
    cublasLtMatmulAlgoGetHeuristic,
    Entries<lt_library, "", cublasContext>::plain<"cublasLtMatmulAlgoGetHeuristic", suggest>)

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t product,
                              const void* alpha, const void* a, cublasLtMatrixLayout_t a_layout,
                              const void* b, cublasLtMatrixLayout_t b_layout, const void* beta,
                              const void* c, cublasLtMatrixLayout_t c_layout, void* d,
                              cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t* algorithm, void* workspace,
                              size_t workspace_bytes, cudaStream_t stream) {
  static constexpr Literal name = "cublasLtMatmul";
  return guard<cublasStatus_t>(lt_library, name.text, [&] {
    raw::Stream& queue = runtime::stream_at(stream);
    if (is_on_gpu()) {
      return queue.admit(name.text, [&] {
        call_nvidias<lt_library, name>(handle, product, alpha, a, a_layout, b, b_layout, beta, c,
                                       c_layout, d, d_layout, algorithm, workspace, workspace_bytes,
                                       queue.native_handle());
      });
    }
    Entry::context_at(handle);
    const Multiplication matmul =
        describe(product, {a, a_layout}, {b, b_layout}, {c, c_layout}, {d, d_layout});
    Call call({name.text, queue}, reinterpret_cast<const Operation*>(product)->pointer_mode ==
                                      CUBLASLT_POINTER_MODE_DEVICE);
    matmul.submit(call, alpha, beta);
  });
}
