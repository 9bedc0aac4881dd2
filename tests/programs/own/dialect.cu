// What nvcc and GCC take, and Clang alone does not.
#include <cuda_bf16.h>
#include <curand_kernel.h>
#include <mma.h>
#include <nvml.h>
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <type_traits>

#include "check.h"

static_assert(PATH_MAX >= _POSIX_PATH_MAX && SSIZE_MAX == LONG_MAX);

namespace {
__device__ constexpr int tile(int n) { return 4 * n; }
constexpr int width = tile(3);
}  // namespace
constexpr char rounding[] = ".rz";

struct __device_builtin__ Cell {
  Cell() {}
  int value;
};

template <int M>
struct Row {
  template <int N>
  __device__ int first(int v) const {
    return M + N + v;
  }
};

template <int M>
__device__ int use(int v) {
  Row<M> row;
  const std::pair<int, int> pair(1, 2);
  return pair.first < 2 && v > (0) ? row.first<M>(v) : 0;
}

__host__ __device__ int twice(int);
int twice(int x) { return 2 * x; }

inline int min(int a, int b) { return a < b ? a : b; }

__global__ void compute(int* out, void* bytes) {
  __shared__ Cell cell;
  cell.value = width;
  float sum;
  asm("add%1.f32 %0, %2, %3;" : "=f"(sum) : "C"(rounding), "f"(1.f), "f"(0x1.8p-24f));
  out[0] = cell.value + use<2>(1) + twice(50);
  out[1] = sum == 1 && sizeof(report()) == 4;
  bytes += 4;
  *(int*)(bytes + 4) = std::is_same_v<decltype(pow(2.f, 3)), double> + (int)std::sqrt(81.f);
}

int corner(void* cells, int rows, int columns) {
  int(*grid)[rows][columns] = (int(*)[rows][columns])cells;
  return grid[0][rows - 1][columns - 1];
}

// The host's pass reads these too.
__global__ void use_libraries(float* out) {
  curandState state;
  curand_init(1, 2, 3, &state);
  nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> sums;
  nvcuda::wmma::fill_fragment(sums, 2.0f);
  *out = sums.x[0] + (curand_uniform(&state) > 0);
}

int main() {
  nvtxRangePushA("libraries");
  float* sum = managed<float>(1);
  use_libraries<<<1, 32>>>(sum);
  OK([] { return cudaDeviceSynchronize(); }());
  CHECK(*sum == 3);
  nvmlDevice_t device;
  char bus[32], name[256];
  OK(cudaDeviceGetPCIBusId(bus, sizeof bus, 0));
  CHECK(nvmlInit() == NVML_SUCCESS && nvmlDeviceGetHandleByPciBusId(bus, &device) == NVML_SUCCESS);
  CHECK(nvmlDeviceGetName(device, name, sizeof name) == NVML_SUCCESS && name[0]);
  nvtxRangePop();

  int* out = managed<int>(4);
  compute<< <1, 1 >> >(out, out);
  OK(cudaDeviceSynchronize());
  CHECK(out[0] == 117 && out[1] == 1 && out[2] == 10 && corner(out, 1, 3) == 10);
  CHECK(min(1, 2) == 1 && max(1.f, 2.f) == 2 && rsqrtf(4) == 0.5f && sinpi(1.0) == 0);
  CHECK(fabs(erf(erfinv(0.3)) - 0.3) < 1e-15 && fabs(normcdf(normcdfinv(0.9)) - 0.9) < 1e-15);
  CHECK(float(__float2bfloat16(1.00390625f)) == 1 && float(__nv_bfloat16(3) * __nv_bfloat16(2)) == 6);
  return report();
}
