#pragma once

#include <cstdint>

#include "support/shared_library.h"

namespace lanewise::benchmarks {

// oneDNN's row-major product, on its own threads.
struct OneDnn {
  static SharedLibrary load() try {
    return SharedLibrary("libdnnl.so.3");
  } catch (const DeviceError&) {
    return SharedLibrary("libdnnl.so.2");
  }

  const SharedLibrary library = load();
  int (*sgemm)(char transpose_a, char transpose_b, std::int64_t m, std::int64_t n, std::int64_t k,
               float alpha, const float* a, std::int64_t lda, const float* b, std::int64_t ldb,
               float beta, float* c, std::int64_t ldc) = library["dnnl_sgemm"];
  void (*set_threads)(int) = library["omp_set_num_threads"];
};

}  // namespace lanewise::benchmarks
