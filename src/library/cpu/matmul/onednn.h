#pragma once

// The part of oneDNN that we call. It is large, so it is loaded on first use.

#include <cstdint>

#include "support/shared_library.h"

namespace lanewise::cpu {

struct OneDnn {
  explicit OneDnn(const std::string& name) : library(name) {}

  // Release 3, or else 2. Throws a DeviceError if there is neither.
  static OneDnn load() try { return OneDnn("libdnnl.so.3"); } catch (const DeviceError&) {
    return OneDnn("libdnnl.so.2");
  }

  const SharedLibrary library;

  // Row-major, with the arguments of BLAS. Returns 0 for success.
  int (*sgemm)(char transpose_a, char transpose_b, std::int64_t m, std::int64_t n, std::int64_t k,
               float alpha, const float* a, std::int64_t lda, const float* b, std::int64_t ldb,
               float beta, float* c, std::int64_t ldc) = library["dnnl_sgemm"];
  // Of its OpenMP, for the calling thread alone.
  int (*get_threads)() = library["omp_get_max_threads"];
  void (*set_threads)(int) = library["omp_set_num_threads"];
  int (*binds_threads)() = library["omp_get_proc_bind"];
};

}  // namespace lanewise::cpu
