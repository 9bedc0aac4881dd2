#include "blas/call.h"

namespace lanewise::blas {

constinit Library library({"cublas", 13, CUBLAS_STATUS_NOT_INITIALIZED, CUBLAS_STATUS_INVALID_VALUE,
                           CUBLAS_STATUS_ALLOC_FAILED, CUBLAS_STATUS_NOT_SUPPORTED,
                           CUBLAS_STATUS_EXECUTION_FAILED});

void Call::check(const char* name, const Arrays& arrays, int64_t count, int64_t batches) {
  if (count == 0 || batches == 0) return;
  if (arrays.is_table) {
    check_array(name, arrays.start, batches, sizeof(void*));
    tables_.push_back({name, arrays, count, batches});
    return;
  }
  check_array(name, arrays.start, count, size_of(arrays.type));
  if (batches > 1) check_array(name, arrays.address(batches - 1), count, size_of(arrays.type));
}

void Call::submit(double nanoseconds, std::function<void(Team&)> work) const {
  if (tables_.empty()) return enqueue(nanoseconds, std::move(work));
  enqueue(nanoseconds, [call = *this, work = std::move(work)](Team& team) {
    try {
      for (const auto& [name, arrays, count, batches] : call.tables_) {
        for (int64_t i = 0; i < batches; ++i) {
          call.check_array(name, arrays.address(i), count, size_of(arrays.type));
        }
      }
    } catch (const raw::Refusal& refusal) {
      throw_fault(call.function, refusal.explanation);
    }
    work(team);
  });
}

void Call::submit_results(double nanoseconds, std::function<void(Team&)> work) const {
  submit(nanoseconds, std::move(work));
  if (!has_device_scalars) stream.synchronize();
}

}  // namespace lanewise::blas
