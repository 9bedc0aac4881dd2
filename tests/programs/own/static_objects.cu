// Constructors and destructors of static objects use kernels and managed variables.
#include "check.h"

__managed__ int counts[2] = {40, 0};

namespace {
__global__ void increment() { ++counts[0]; }
}  // namespace

struct Resource {
  Resource() {
    OK(cudaMalloc(&memory, 64));
    increment<<<1, 1>>>();
  }
  ~Resource() {
    increment<<<1, 1, 0, cudaStreamPerThread>>>();
    OK(cudaFree(memory));
    CHECK(counts[0] == 43);
    report();
  }

  void* memory;
} resource;

int main() {
  increment<<<1, 1, 0, cudaStreamPerThread>>>();
  OK(cudaMemcpyFromSymbol(&counts[1], counts, sizeof(int)));
  CHECK(counts[1] == 42);
}
