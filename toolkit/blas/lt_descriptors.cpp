#include <cstring>

#include "blas/lt.h"

using namespace lanewise;
using namespace lanewise::blas;

constinit Library blas::lt_library({"cublasLt", 13, CUBLAS_STATUS_NOT_INITIALIZED,
                                    CUBLAS_STATUS_INVALID_VALUE, CUBLAS_STATUS_ALLOC_FAILED,
                                    CUBLAS_STATUS_NOT_SUPPORTED, CUBLAS_STATUS_EXECUTION_FAILED});

namespace {

using Bytes = std::span<std::byte>;

// The CPU has one algorithm, so these are only kept.
struct Preference {
  std::uint64_t workspace_bytes = 0, implementations = ~std::uint64_t{0};
  std::uint32_t search_mode = 0, reductions = 7;
  std::array<std::uint32_t, 4> alignments{256, 256, 256, 256};
  float waves = 0;
};

Bytes bytes_of(auto& member) { return std::as_writable_bytes(std::span(&member, 1)); }

[[noreturn]] void lack_attribute(int attribute) {
  lack("the attribute " + std::to_string(attribute));
}

// clang-format off
Bytes member(Layout& layout, int attribute) {
  switch (attribute) {
    case CUBLASLT_MATRIX_LAYOUT_TYPE: return bytes_of(layout.type);
    case CUBLASLT_MATRIX_LAYOUT_ORDER: return bytes_of(layout.order);
    case CUBLASLT_MATRIX_LAYOUT_ROWS: return bytes_of(layout.rows);
    case CUBLASLT_MATRIX_LAYOUT_COLS: return bytes_of(layout.columns);
    case CUBLASLT_MATRIX_LAYOUT_LD: return bytes_of(layout.ld);
    case CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT: return bytes_of(layout.batches);
    case CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET: return bytes_of(layout.stride);
    default: lack_attribute(attribute);
  }
}

Bytes member(Operation& operation, int attribute) {
  switch (attribute) {
    case CUBLASLT_MATMUL_DESC_COMPUTE_TYPE: return bytes_of(operation.compute);
    case CUBLASLT_MATMUL_DESC_SCALE_TYPE: return bytes_of(operation.scale);
    case CUBLASLT_MATMUL_DESC_POINTER_MODE: return bytes_of(operation.pointer_mode);
    case CUBLASLT_MATMUL_DESC_TRANSA: return bytes_of(operation.op_a);
    case CUBLASLT_MATMUL_DESC_TRANSB: return bytes_of(operation.op_b);
    case CUBLASLT_MATMUL_DESC_TRANSC: return bytes_of(operation.op_c);
    case CUBLASLT_MATMUL_DESC_EPILOGUE: return bytes_of(operation.epilogue);
    case CUBLASLT_MATMUL_DESC_BIAS_POINTER: return bytes_of(operation.bias);
    case CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE: return bytes_of(operation.bias_stride);
    case CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE: return bytes_of(operation.bias_type);
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER: return bytes_of(operation.aux);
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD: return bytes_of(operation.aux_ld);
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE: return bytes_of(operation.aux_stride);
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE: return bytes_of(operation.aux_type);
    case CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET: return bytes_of(operation.processors);
    case CUBLASLT_MATMUL_DESC_FAST_ACCUM: return bytes_of(operation.is_fast);
    default: lack_attribute(attribute);
  }
}

Bytes member(Preference& preference, int attribute) {
  switch (attribute) {
    case CUBLASLT_MATMUL_PREF_SEARCH_MODE: return bytes_of(preference.search_mode);
    case CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES: return bytes_of(preference.workspace_bytes);
    case CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK: return bytes_of(preference.reductions);
    case CUBLASLT_MATMUL_PREF_MAX_WAVES_COUNT: return bytes_of(preference.waves);
    case CUBLASLT_MATMUL_PREF_IMPL_MASK: return bytes_of(preference.implementations);
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES: case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES:
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES: case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES:
      return bytes_of(preference.alignments[attribute - CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES]);
    default: lack_attribute(attribute);
  }
}
// clang-format on

template <class Descriptor, class... Parameters>
struct Functions {
  static void create(Descriptor** made, Parameters... arguments) {
    require(made != nullptr);
    *made = new Descriptor{arguments...};
  }
  static void init(Descriptor* made, size_t bytes, Parameters... arguments) {
    require(made && bytes >= sizeof(Descriptor));
    new (made) Descriptor{arguments...};
  }
  static void destroy(Descriptor* descriptor) { delete descriptor; }

  static void set(Descriptor* descriptor, int attribute, const void* value, size_t bytes) {
    const Bytes to = member(at(descriptor), attribute);
    require(value && bytes == to.size());
    std::memcpy(to.data(), value, bytes);
  }
  // With no room, it tells how much is needed.
  static void get(Descriptor* descriptor, int attribute, void* value, size_t bytes,
                  size_t* written) {
    const Bytes from = member(at(descriptor), attribute);
    require(bytes == 0 ? written != nullptr : value && bytes == from.size());
    std::ranges::copy(from.first(bytes), static_cast<std::byte*>(value));
    if (written) *written = from.size();
  }
};

using Layouts = Functions<Layout, cudaDataType, std::uint64_t, std::uint64_t, int64_t>;
using Operations = Functions<Operation, cublasComputeType_t, cudaDataType>;
using Preferences = Functions<Preference>;

// A handle of cuBLAS may stand in for one of these, which hold nothing.
using LtEntry = Entries<lt_library, "", cublasContext>;

void create(cublasLtHandle_t* handle) {
  require(handle != nullptr);
  *handle = LtEntry::Contexts::add<cublasLtHandle_t>(std::make_shared<cublasContext>());
}

}  // namespace

#define LANEWISE_PLAIN(name, ...) LANEWISE_DEFINE(name, LtEntry::plain<#name, __VA_ARGS__>)
#define LANEWISE_DESCRIPTOR(name, Kind)                     \
  LANEWISE_PLAIN(cublasLt##name##Create, Kind::create)      \
  LANEWISE_PLAIN(cublasLt##name##Init_internal, Kind::init) \
  LANEWISE_PLAIN(cublasLt##name##Destroy, Kind::destroy)    \
  LANEWISE_PLAIN(cublasLt##name##SetAttribute, Kind::set)   \
  LANEWISE_PLAIN(cublasLt##name##GetAttribute, Kind::get)

LANEWISE_PLAIN(cublasLtCreate, create)
LANEWISE_DEFINE(cublasLtDestroy, LtEntry::destroy<"cublasLtDestroy">)
LANEWISE_DESCRIPTOR(MatrixLayout, Layouts)
LANEWISE_DESCRIPTOR(MatmulDesc, Operations)
LANEWISE_DESCRIPTOR(MatmulPreference, Preferences)
