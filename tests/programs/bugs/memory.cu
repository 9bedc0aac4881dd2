// Bad addresses, and memory that was never written.
#include <vector>

#include "bugs.h"

__global__ void fill(int* out, int count) {
  if (threadIdx.x < count) out[threadIdx.x] = 1;  // here: write_past_end stale_pointer host_pointer
}
BUG(write_past_end, "out-of-bounds") { fill<<<1, 128>>>(Array(100), fixed ? 100 : 101); }

BUG(stale_pointer, "use-after-free") {
  int* data = nullptr;
  cudaMalloc(&data, 128);
  if (!fixed) cudaFree(data);
  const Array other(32);
  fill<<<1, 32>>>(data, 32);
  if (fixed) cudaFree(data);
}

BUG(host_pointer, "wrong-memory") {
  std::vector<int> on_host(32);
  const Array on_device(32);
  fill<<<1, 32>>>(fixed ? on_device.data : on_host.data(), 32);
  cudaDeviceSynchronize();
}

__device__ int left_of(const int* in, int i) { return in[i - 1]; }  // here: read_before_start
__global__ void shift(int* out, const int* in, int first) {
  if (threadIdx.x >= first) out[threadIdx.x] = left_of(in, threadIdx.x);
}
BUG(read_before_start, "out-of-bounds") { shift<<<1, 32>>>(Array(32), Array(32), fixed); }

__global__ void store_at(int* out, ptrdiff_t index) { out[index] = 1; }  // here: into_neighbour null_pointer
BUG(into_neighbour, "out-of-bounds") {
  const Array first(128), second(128);
  store_at<<<1, 1>>>(first, fixed ? 0 : second.data - first.data);
}
BUG(null_pointer, "out-of-bounds") {
  const Array data(4);
  store_at<<<1, 1>>>(fixed ? data.data : nullptr, 3);
}

__global__ void follow(int** rows, int column) { rows[0][column] = 1; }  // here: pointer_in_memory
BUG(pointer_in_memory, "out-of-bounds") {
  const Array row(10);
  const Array<int*> rows(1);
  cudaMemcpy(rows, &row.data, sizeof(int*), cudaMemcpyHostToDevice);
  follow<<<1, 1>>>(rows, fixed ? 9 : 10);
}

__global__ void load_wide(float* out, const float* in) {
  const float4 four = *reinterpret_cast<const float4*>(in);  // here: misaligned_vector
  *out = four.x + four.y + four.z + four.w;
}
BUG(misaligned_vector, "misaligned") {
  const Array<float> in(16);
  load_wide<<<1, 1>>>(Array<float>(1), in + (fixed ? 4 : 1));
}

__global__ void two_tiles(int* out, int index) {
  __shared__ int first[32], second[32];
  first[threadIdx.x] = second[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = first[index] + second[31 - threadIdx.x];  // here: past_shared_array
}
BUG(past_shared_array, "out-of-bounds") { two_tiles<<<1, 32>>>(Array(32), fixed ? 31 : 32); }

__global__ void dynamic_tile(int* out) {
  extern __shared__ int tile[];
  tile[threadIdx.x] = threadIdx.x;  // here: short_dynamic_shared
  __syncthreads();
  if (threadIdx.x == 0) *out = tile[1];
}
BUG(short_dynamic_shared, "out-of-bounds") { dynamic_tile<<<1, 1024, fixed ? 4096 : 1024>>>(Array(1)); }

__global__ void local_table(int* out, int written, int index) {
  int table[64];
  for (int i = 0; i < written; ++i) table[i] = i * threadIdx.x;  // here: past_local_array
  out[threadIdx.x] = table[index];                              // here: unset_local_array
}
BUG(past_local_array, "out-of-bounds") { local_table<<<1, 32>>>(Array(32), fixed ? 64 : 65, 0); }
BUG(unset_local_array, "uninitialised") { local_table<<<1, 32>>>(Array(32), 8, fixed ? 7 : 8); }

__device__ int counters[16];
__global__ void count_in(int index) { atomicAdd(&counters[index], 1); }  // here: past_variable
BUG(past_variable, "out-of-bounds") { count_in<<<1, 1>>>(fixed ? 15 : 16); }

__global__ void use_heap(int* out, int index, int frees) {
  volatile int* block = static_cast<int*>(malloc(64));
  block[index] = 1;  // here: past_malloc
  *out = block[index % 16] * 0;
  for (int i = 0; i < frees; ++i) free(const_cast<int*>(block));  // here: second_free_in_kernel
}
BUG(past_malloc, "out-of-bounds") { use_heap<<<1, 1>>>(Array(1), fixed ? 15 : 16, 1); }
BUG(second_free_in_kernel, "out-of-bounds") { use_heap<<<1, 1>>>(Array(1), 0, fixed ? 1 : 2); }

__global__ void twice(int* out, const int* in) { out[threadIdx.x] = 2 * in[threadIdx.x]; }  // here: short_copy copied_garbage
BUG(short_copy, "uninitialised") {
  const Array in(32, false);
  const std::vector<int> values(32);
  cudaMemcpy(in, values.data(), fixed ? 32 * sizeof(int) : 32, cudaMemcpyHostToDevice);
  twice<<<1, 32>>>(Array(32), in);
}
BUG(copied_garbage, "uninitialised") {
  const Array source(32, fixed), in(32);
  cudaMemcpy(in, source, 32 * sizeof(int), cudaMemcpyDeviceToDevice);
  twice<<<1, 32>>>(Array(32), in);
}

__global__ void add_up(int* total) { atomicAdd(total, 1); }  // here: unset_total
BUG(unset_total, "uninitialised") { add_up<<<2, 32>>>(Array(1, fixed)); }

BUG(result_never_written, "uninitialised") {
  int result = 0;
  cudaMemcpy(&result, Array(1, fixed), sizeof result, cudaMemcpyDeviceToHost);  // here: result_never_written
}

__global__ void half_a_tile(int* out, int writers) {
  __shared__ int tile[64];
  if (threadIdx.x < writers) tile[threadIdx.x] = 1;
  __syncthreads();
  out[threadIdx.x] = tile[63 - threadIdx.x];  // here: unset_shared
}
BUG(unset_shared, "uninitialised") { half_a_tile<<<1, 64>>>(Array(64), fixed ? 64 : 32); }

__global__ void sum_row(float* out, const float* in, bool starts_at_zero) {
  float sum;
  if (starts_at_zero) sum = 0;
  for (int i = 0; i < 8; ++i) sum += in[i];
  *out = sum;  // here: unset_sum
}
BUG(unset_sum, "uninitialised") { sum_row<<<1, 1>>>(Array<float>(1), Array<float>(8), fixed); }
