// Handles, their modes, statuses, and copies to and from the host.

#include "blas/call.h"

using namespace lanewise;
using namespace lanewise::blas;

namespace {

void create(cublasHandle_t* handle) {
  require(handle != nullptr);
  *handle = Entry::Contexts::add<cublasHandle_t>(std::make_shared<cublasContext>());
}

void get_version(cublasHandle_t, int* version) { at(version) = CUBLAS_VERSION; }

void set_workspace(cublasHandle_t handle, void*, size_t) { Entry::context_at(handle); }

template <class Mode, Mode cublasContext::* member, unsigned most>
void set_mode(cublasHandle_t handle, Mode mode) {
  const std::shared_ptr<cublasContext> context = Entry::context_at(handle);
  require(static_cast<unsigned>(mode) <= most);
  *context.*member = mode;
}

template <class Mode, Mode cublasContext::* member>
void get_mode(cublasHandle_t handle, Mode* mode) {
  at(mode) = *Entry::context_at(handle).*member;
}

// An asynchronous call has one stream.
template <cudaMemcpyKind kind, class... Stream>
cublasStatus_t copy_matrix(int rows, int columns, int element_bytes, const void* from, int from_ld,
                           void* to, int to_ld, Stream... stream) {
  if (std::min(rows, columns) < 0 || std::min({element_bytes, from_ld, to_ld}) <= 0) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  const auto bytes = [&](size_t count) { return count * element_bytes; };
  const auto copy = [&](auto function) {
    return function(to, bytes(to_ld), from, bytes(from_ld), bytes(rows), columns, kind, stream...);
  };
  const auto function = std::get<sizeof...(Stream)>(std::pair(&cudaMemcpy2D, &cudaMemcpy2DAsync));
  return copy(function) == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_MAPPING_ERROR;
}

template <cudaMemcpyKind kind, class... Stream>
cublasStatus_t copy_vector(int n, int element_bytes, const void* from, int from_step, void* to,
                           int to_step, Stream... stream) {
  const bool is_dense = from_step == 1 && to_step == 1 && n > 0;
  return is_dense ? copy_matrix<kind>(n, 1, element_bytes, from, n, to, n, stream...)
                  : copy_matrix<kind>(1, n, element_bytes, from, from_step, to, to_step, stream...);
}

template <bool wants_name>
const char* describe(cublasStatus_t status) {
#define LANEWISE_CASE(name, number, text) \
  case number:                            \
    return wants_name ? "CUBLAS_STATUS_" #name : text;
  switch (status) { __LW_BLAS_STATUSES(LANEWISE_CASE) }
#undef LANEWISE_CASE
  return "unknown status";
}

}  // namespace

#define LANEWISE_PLAIN(name, ...) LANEWISE_DEFINE(name, Entry::plain<#name, __VA_ARGS__>)
#define LANEWISE_MODE(name, Mode, member, most)                                 \
  LANEWISE_PLAIN(cublasSet##name, set_mode<Mode, &cublasContext::member, most>) \
  LANEWISE_PLAIN(cublasGet##name, get_mode<Mode, &cublasContext::member>)
#define LANEWISE_COPIES(verb, kind)                             \
  LANEWISE_DEFINE(cublas##verb##Vector, copy_vector<kind>)      \
  LANEWISE_DEFINE(cublas##verb##VectorAsync, copy_vector<kind>) \
  LANEWISE_DEFINE(cublas##verb##Matrix, copy_matrix<kind>)      \
  LANEWISE_DEFINE(cublas##verb##MatrixAsync, copy_matrix<kind>)

LANEWISE_PLAIN(cublasCreate_v2, create)
LANEWISE_PLAIN(cublasGetVersion_v2, get_version)
LANEWISE_PLAIN(cublasGetProperty, get_property<CUBLAS_VER_MAJOR>)
LANEWISE_PLAIN(cublasSetWorkspace_v2, set_workspace)
LANEWISE_DEFINE(cublasDestroy_v2, Entry::destroy<"cublasDestroy_v2">)
LANEWISE_DEFINE(cublasSetStream_v2, Entry::put_stream)
LANEWISE_DEFINE(cublasGetStream_v2, Entry::get_stream)
LANEWISE_MODE(PointerMode_v2, cublasPointerMode_t, pointer_mode, 1)
LANEWISE_MODE(AtomicsMode, cublasAtomicsMode_t, atomics_mode, 1)
LANEWISE_MODE(MathMode, cublasMath_t, math_mode, 31)
LANEWISE_COPIES(Set, cudaMemcpyHostToDevice)
LANEWISE_COPIES(Get, cudaMemcpyDeviceToHost)
LANEWISE_DEFINE(cublasGetStatusName, describe<true>)
LANEWISE_DEFINE(cublasGetStatusString, describe<false>)
LANEWISE_DEFINE(cublasLtGetStatusName, describe<true>)
LANEWISE_DEFINE(cublasLtGetStatusString, describe<false>)
