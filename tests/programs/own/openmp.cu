// OpenMP in host code, against the same sums by formula.
// FLAGS: -Xcompiler -fopenmp
#include <omp.h>

#include <vector>

#include "check.h"

__global__ void count(int* total) { atomicAdd(total, 1); }

int fibonacci(int n) {
  if (n < 2) return n;
  int a, b;
#pragma omp task shared(a)
  a = fibonacci(n - 1);
#pragma omp task shared(b) untied
  b = fibonacci(n - 2);
#pragma omp taskwait
  return a + b;
}

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define CHECK_LOOP(Index, ...) \
  for (Index n : {1, 2, 3, 50, 1001}) { \
    long sum = 0; \
    Index last = 0; \
    PRAGMA(omp parallel for reduction(+ : sum) lastprivate(last) schedule(__VA_ARGS__)) \
    for (Index i = 1; i <= 3 * n; i += 3) sum += last = i; \
    CHECK(sum == long(n) * (3 * long(n) - 1) / 2 && last == 3 * n - 2); \
  }

int main() {
  omp_set_num_threads(3);
  CHECK_LOOP(int, static)
  CHECK_LOOP(unsigned, static, 7)
  CHECK_LOOP(long, dynamic)
  CHECK_LOOP(size_t, dynamic, 5)
  CHECK_LOOP(int, guided)
  CHECK_LOOP(int, runtime)

  int *total = managed<int>(1), threads = 0, singles = 0, result = 0;
  std::vector<int> order;
#pragma omp parallel num_threads(4)
  {
    count<<<1, 1 + omp_get_thread_num()>>>(total);
#pragma omp critical
    ++threads;
#pragma omp single
    ++singles, result = fibonacci(12);
#pragma omp for ordered schedule(dynamic)
    for (int i = 0; i < 5; ++i) {
#pragma omp ordered
      order.push_back(i);
    }
  }
#pragma omp parallel if (threads < 0)
  singles += omp_get_num_threads();
  OK(cudaDeviceSynchronize());
  CHECK(*total == 10 && threads == 4 && singles == 2 && result == 144);
  CHECK(order == std::vector{0, 1, 2, 3, 4});
  return report();
}
