#include "sparse/product.h"

using namespace lanewise;
using namespace lanewise::front;
using namespace lanewise::sparse;

struct cusparseContext {
  cusparsePointerMode_t pointer_mode = CUSPARSE_POINTER_MODE_HOST;
};

namespace {

constinit Library library({"cusparse", 12, CUSPARSE_STATUS_NOT_INITIALIZED,
                           CUSPARSE_STATUS_INVALID_VALUE, CUSPARSE_STATUS_ALLOC_FAILED,
                           CUSPARSE_STATUS_NOT_SUPPORTED, CUSPARSE_STATUS_EXECUTION_FAILED});

using Entry = Entries<library, "cusparseSetStream", cusparseContext>;
using Call = std::pair<Submission, std::shared_ptr<cusparseContext>>;

// No routine here reads one.
struct OldDescriptor {};

template <class T>
using Descriptors = runtime::Handles<T, raw::Status::invalid_value>;

template <class T>
T& find(const void* handle) {
  return *Descriptors<T>::at(handle);
}

template <class T>
void add(void** handle, const T& descriptor) {
  require(handle != nullptr);
  *handle = Descriptors<T>::template add<void*>(std::make_shared<T>(descriptor));
}

template <class T>
void destroy(const void* handle) {
  if (handle) Descriptors<T>::take(handle);
}

void create(cusparseHandle_t* handle) {
  require(handle != nullptr);
  *handle = Entry::Contexts::add<cusparseHandle_t>(std::make_shared<cusparseContext>());
}

void get_version(cusparseHandle_t, int* version) { at(version) = CUSPARSE_VERSION; }

void set_pointer_mode(cusparseHandle_t handle, cusparsePointerMode_t mode) {
  require(mode <= CUSPARSE_POINTER_MODE_DEVICE);
  Entry::context_at(handle)->pointer_mode = mode;
}

void get_pointer_mode(cusparseHandle_t handle, cusparsePointerMode_t* mode) {
  at(mode) = Entry::context_at(handle)->pointer_mode;
}

void create_old(void** handle) { add(handle, OldDescriptor{}); }

template <unsigned most>
void set_old(const void* handle, unsigned value) {
  find<OldDescriptor>(handle);
  require(value <= most);
}

// A descriptor of constants is of the same type, and nothing writes through it.
void** writable(const void* handle) { return static_cast<void**>(const_cast<void*>(handle)); }

template <cusparseFormat_t format>
void create_sparse(const void* handle, int64_t rows, int64_t columns, int64_t entries,
                   const void* outer, const void* inner, const void* values,
                   cusparseIndexType_t outer_type, cusparseIndexType_t inner_type,
                   cusparseIndexBase_t base, cudaDataType type) {
  require(std::min({rows, columns, entries}) >= 0 && base <= CUSPARSE_INDEX_BASE_ONE &&
          std::max(outer_type, inner_type) <= CUSPARSE_INDEX_64I);
  if (std::min(outer_type, inner_type) < CUSPARSE_INDEX_32I) lack("an index of 16 bits");
  add(writable(handle), Sparse{format, rows, columns, entries, outer, inner,
                               const_cast<void*>(values), outer_type, inner_type, base, type});
}

void create_coo(const void* handle, int64_t rows, int64_t columns, int64_t entries,
                const void* row_indices, const void* column_indices, const void* values,
                cusparseIndexType_t index_type, cusparseIndexBase_t base, cudaDataType type) {
  create_sparse<CUSPARSE_FORMAT_COO>(handle, rows, columns, entries, row_indices, column_indices,
                                     values, index_type, index_type, base, type);
}

void create_matrix(const void* handle, int64_t rows, int64_t columns, int64_t ld,
                   const void* values, cudaDataType type, cusparseOrder_t order) {
  const bool is_by_rows = order == CUSPARSE_ORDER_ROW;
  require(std::min(rows, columns) >= 0 && (is_by_rows || order == CUSPARSE_ORDER_COL) &&
          ld >= (is_by_rows ? columns : rows));
  add(writable(handle), Dense{rows, columns, is_by_rows ? ld : 1, is_by_rows ? 1 : ld,
                              const_cast<void*>(values), type});
}

void create_vector(const void* handle, int64_t size, const void* values, cudaDataType type) {
  create_matrix(handle, size, 1, size, values, type, CUSPARSE_ORDER_COL);
}

template <class T>
void get_values(const void* handle, void** values) {
  at(values) = find<T>(handle).values;
}

template <class T>
void set_values(const void* handle, void* values) {
  find<T>(handle).values = values;
}

void get_size(const void* handle, int64_t* rows, int64_t* columns, int64_t* entries) {
  const Sparse& matrix = find<Sparse>(handle);
  std::tie(at(rows), at(columns), at(entries)) =
      std::tie(matrix.rows, matrix.columns, matrix.entries);
}

Sparse& find_in_format(const void* handle, cusparseFormat_t format) {
  auto& matrix = find<Sparse>(handle);
  require(matrix.format == format);
  return matrix;
}

template <cusparseFormat_t format>
void set_pointers(const void* handle, void* outer, void* inner, void* values) {
  Sparse& matrix = find_in_format(handle, format);
  std::tie(matrix.outer, matrix.inner, matrix.values) = std::tie(outer, inner, values);
}

template <cusparseFormat_t format>
void set_sparse_batch(const void* handle, int batches, int64_t outer_stride, int64_t stride) {
  require(batches > 0 && std::min(outer_stride, stride) >= 0);
  Sparse& matrix = find_in_format(handle, format);
  std::tie(matrix.batches, matrix.outer_stride, matrix.stride) =
      std::tie(batches, outer_stride, stride);
}

void set_coo_batch(const void* handle, int batches, int64_t stride) {
  set_sparse_batch<CUSPARSE_FORMAT_COO>(handle, batches, stride, stride);
}

void set_dense_batch(const void* handle, int batches, int64_t stride) {
  require(batches > 0 && stride >= 0);
  auto& matrix = find<Dense>(handle);
  std::tie(matrix.batches, matrix.stride) = std::tie(batches, stride);
}

enum class Step { measure, preprocess, multiply };

// The CPU has one algorithm, which needs neither a buffer nor preparing.
template <Step step>
void spmm(const Call& call, cusparseOperation_t op_a, cusparseOperation_t op_b, const void* alpha,
          const void* a, const void* b, const void* beta, const void* c, cudaDataType compute, int,
          void* last) {
  const Product product(op_a, op_b, find<Sparse>(a), find<Dense>(b), find<Dense>(c), compute);
  if (step == Step::measure) at(static_cast<size_t*>(last)) = 0;
  if (step != Step::multiply) return;
  product.submit(call.first, alpha, beta,
                 call.second->pointer_mode == CUSPARSE_POINTER_MODE_DEVICE);
}

template <Step step>
void spmv(const Call& call, cusparseOperation_t op, const void* alpha, const void* a, const void* x,
          const void* beta, const void* y, cudaDataType compute, int algorithm, void* last) {
  spmm<step>(call, op, CUSPARSE_OPERATION_NON_TRANSPOSE, alpha, a, x, beta, y, compute, algorithm,
             last);
}

template <bool wants_name>
const char* describe(cusparseStatus_t status) {
#define LANEWISE_CASE(name, text) \
  case CUSPARSE_STATUS_##name:    \
    return wants_name ? "CUSPARSE_STATUS_" #name : text;
  switch (status) { __LW_SPARSE_STATUSES(LANEWISE_CASE) }
#undef LANEWISE_CASE
  return "unknown status";
}

}  // namespace

#define LANEWISE_PLAIN(name, ...) \
  LANEWISE_DEFINE(cusparse##name, Entry::plain<"cusparse" #name, __VA_ARGS__>)
#define LANEWISE_WORK(name, ...) \
  LANEWISE_DEFINE(cusparse##name, Entry::work<"cusparse" #name, __VA_ARGS__>)
#define LANEWISE_CREATES(name, ...) \
  LANEWISE_PLAIN(Create##name, __VA_ARGS__) LANEWISE_PLAIN(CreateConst##name, __VA_ARGS__)
#define LANEWISE_VALUES(name, T)                 \
  LANEWISE_PLAIN(Destroy##name, destroy<T>)      \
  LANEWISE_PLAIN(name##GetValues, get_values<T>) \
  LANEWISE_PLAIN(name##SetValues, set_values<T>)
#define LANEWISE_PRODUCT(name, function)                       \
  LANEWISE_WORK(name##_bufferSize, function<Step::measure>)    \
  LANEWISE_WORK(name##_preprocess, function<Step::preprocess>) \
  LANEWISE_WORK(name, function<Step::multiply>)

LANEWISE_DEFINE(cusparseGetErrorName, describe<true>)
LANEWISE_DEFINE(cusparseGetErrorString, describe<false>)
LANEWISE_DEFINE(cusparseDestroy, Entry::destroy<"cusparseDestroy">)
LANEWISE_DEFINE(cusparseSetStream, Entry::put_stream)
LANEWISE_DEFINE(cusparseGetStream, Entry::get_stream)
LANEWISE_PLAIN(Create, create)
LANEWISE_PLAIN(GetVersion, get_version)
LANEWISE_PLAIN(GetProperty, get_property<CUSPARSE_VER_MAJOR>)
LANEWISE_PLAIN(SetPointerMode, set_pointer_mode)
LANEWISE_PLAIN(GetPointerMode, get_pointer_mode)
LANEWISE_PLAIN(CreateMatDescr, create_old)
LANEWISE_PLAIN(DestroyMatDescr, destroy<OldDescriptor>)
LANEWISE_PLAIN(SetMatType, set_old<CUSPARSE_MATRIX_TYPE_TRIANGULAR>)
LANEWISE_PLAIN(SetMatIndexBase, set_old<CUSPARSE_INDEX_BASE_ONE>)
LANEWISE_CREATES(Csr, create_sparse<CUSPARSE_FORMAT_CSR>)
LANEWISE_CREATES(Csc, create_sparse<CUSPARSE_FORMAT_CSC>)
LANEWISE_CREATES(Coo, create_coo)
LANEWISE_CREATES(DnVec, create_vector)
LANEWISE_CREATES(DnMat, create_matrix)
LANEWISE_VALUES(SpMat, Sparse)
LANEWISE_VALUES(DnVec, Dense)
LANEWISE_VALUES(DnMat, Dense)
LANEWISE_PLAIN(SpMatGetSize, get_size)
LANEWISE_PLAIN(CsrSetPointers, set_pointers<CUSPARSE_FORMAT_CSR>)
LANEWISE_PLAIN(CscSetPointers, set_pointers<CUSPARSE_FORMAT_CSC>)
LANEWISE_PLAIN(CooSetPointers, set_pointers<CUSPARSE_FORMAT_COO>)
LANEWISE_PLAIN(CsrSetStridedBatch, set_sparse_batch<CUSPARSE_FORMAT_CSR>)
LANEWISE_PLAIN(CooSetStridedBatch, set_coo_batch)
LANEWISE_PLAIN(DnMatSetStridedBatch, set_dense_batch)
LANEWISE_PRODUCT(SpMV, spmv)
LANEWISE_PRODUCT(SpMM, spmm)
