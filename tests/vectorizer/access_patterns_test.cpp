// Each way of avoiding gathers, locks and cache misses must give the bytes that fibers give.

#include <random>

#include "support/device_test.h"

namespace lanewise::test {
namespace {

constexpr std::string_view source = R"(
#define KERNEL(name) __global__ void name(const unsigned* in, unsigned* out, int n, int width)
#define FLAT int i = blockIdx.x * blockDim.x + threadIdx.x, stride = gridDim.x * blockDim.x

KERNEL(flat_index) { FLAT; if (i < n) out[i] = in[i / width % 7 * 300 + i % width] + in[i / (7 * width)]; }
KERNEL(negative_index) { FLAT; int j = i - 500; if (i < n) out[i] = in[10000 + j % width] - in[10000 + j / -width]; }
KERNEL(flat_index_in_loop) {
  FLAT;
  unsigned sum = 0;
  for (; i < 3 * n; i += stride) out[i] = sum += in[i / width * (width + 2) + i % width];
}
KERNEL(pooling) { FLAT; if (i < n && i % 5) out[2 * i] = max(in[i / width * 4 + i % width * 2], in[i / width * 4 + i % width * 2 + 1]); }
KERNEL(row_walk) { FLAT; unsigned sum = 0; if (i < n) { for (int j = 0; j < width; ++j) sum = sum * 3 + in[i * 9 + j]; out[i] = sum; } }
KERNEL(scattered_structs) { FLAT; if (i < n) ((uint3*)out)[n - 1 - i] = ((const uint3*)in)[in[i] % n]; }
KERNEL(some_scattered_structs) { FLAT; if (i < n && in[i] % 3) ((uint3*)out)[i * 7 % n] = ((const uint3*)in)[i]; }
KERNEL(some_rows) { FLAT; if (i < n / 16 && in[i] % 3) for (int j = 0; j < width % 40; ++j) out[i * (40 + width % 3) + j] = in[i + j]; }
KERNEL(long_structs) {
  FLAT;
  struct Six { unsigned long long fields[6]; };
  if (i < n / 2 && in[i] % 50) { Six six = ((const Six*)in)[i]; six.fields[1] += six.fields[4]; ((Six*)out)[i] = six; }
}
KERNEL(partners) { FLAT; int j = i ^ width; if (i < j && j < n) { out[i] = min(in[i], in[j]); out[j] = max(in[i], in[j]); } }
KERNEL(butterflies) {
  FLAT;
  __shared__ unsigned s[256];
  const int t = threadIdx.x;
  s[t] = in[i], s[t + 128] = in[i + n];
  for (int gap = 64; gap > 0; gap /= 2) {
    __syncthreads();
    const int j = 2 * t - (t & (gap - 1));
    const unsigned a = s[j], b = s[j + gap];
    if ((a > b) == ((t & width) == 0)) s[j] = b, s[j + gap] = a;
  }
  __syncthreads();
  out[2 * i] = s[t], out[2 * i + 1] = s[t + 128];
}
KERNEL(near_neighbours) { FLAT; out[i] = in[(i ^ width % 16) + width] + 3 * in[(i >> (width & 3)) + n]; }
KERNEL(listed_rows) { FLAT; unsigned sum = 0; const int first = in[i] % n, end = first + in[i + 1] % width; for (int j = first; j < end; ++j) sum = sum * 3 + in[in[j] % n]; out[i] = sum; }
KERNEL(marks) { FLAT; const int first = in[i] % n, end = first + in[i + 1] % 4; for (int j = first; j < end; ++j) if (in[in[j] % n] % 3 == 0) out[in[j] % (9 * n)] = width; }
KERNEL(rare_roots) {
  FLAT;
  float sum = 0;
  for (int j = 0; j < width; ++j) { const float x = in[i + j] % 64 - 61.f, y = 9 - x; sum += (x > 0 ? 1 - sqrtf(x) : -1) + (y < 69 ? 2 : 1 / y); }
  out[i] = __float_as_uint(sum);
}
KERNEL(late_returns) {
  FLAT;
  __shared__ unsigned s[128];
  const int t = threadIdx.x;
  s[t] = in[i];
  if (t >= 120) return;
  for (int round = 0; round < 4; ++round) {
    __syncthreads();
    const unsigned next = s[(t + width) % 120];
    __syncthreads();
    out[i] += s[t] += next;
    if (t >= 100 - round * width || next % 16 == 0) return;
  }
}
KERNEL(strides) { FLAT; if (i < 300) out[i * width] = in[i * (width % 4) + blockIdx.x * n / 9] + in[i * width]; }
KERNEL(own_chunk) { FLAT; if (i < 300) { memcpy(out + i * 250, in + i, 3 * width); memset(out + 80000 + 9 * i, i, width % 36); } }
KERNEL(own_row_recurrence) { FLAT; unsigned sum = 0; if (i < 300) for (int j = 0; j < width; ++j) out[i * width + j] += sum = sum * 3 + in[i * width + j]; }
KERNEL(scattered_pixels) { FLAT; const unsigned char* p = (const unsigned char*)in + in[i] % n * 3; if (i % width) out[i] = p[0] + p[1] * 3 + p[2] * 5; }
KERNEL(large_quotients) { FLAT; if (i < n) out[i] = in[i] / width * 3 + (in[i] / width * width) / width + (int)in[i] / -width + ~0u / (i % 2 + width) + (int)(in[i] << 31) / width; }
KERNEL(tables) {
  FLAT;
  const int steps[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
  unsigned own[9], sum = 0;
  for (int q = 0; q < 9; ++q) sum += own[q] = in[(i + steps[q] + width) % width + q * 500] / (q + width);
  for (int q = 0; q < 9 && i < n; ++q) out[q * n + i] = own[8 - q] ^ sum;
}
KERNEL(own_row) { FLAT; if (i < 300) for (int j = 0; j < width; ++j) out[i * width + j] = in[i * width + j] * 3 + i; }
KERNEL(first_threads) { FLAT; int t = threadIdx.x; if (t + 2147483600u < 2147483600u + width) out[i] = 1; if (t == width) out[i] += 2; }
KERNEL(wrapping_guard) { FLAT; if (threadIdx.x - width < 5u) out[i] = 1; }
KERNEL(column_walk) { FLAT; unsigned sum = 0; for (int j = 0; j < 360; ++j) sum = sum * 3 + in[j * 200 + i]; out[i] = sum; }
KERNEL(many_counters) { FLAT; if (i < n) for (int j = 0; j < 3; ++j) atomicAdd(&out[in[i + j] % (width * 100)], in[i]); }
KERNEL(falling_counters) { FLAT; if (i < n) atomicSub(out + i % width, in[i]); }
KERNEL(wide_maxima) { FLAT; if (i < n) atomicMax((long long*)out + i % width, (long long)in[i] << 9); }
KERNEL(watched_counter) { FLAT; atomicAdd(out, 1); __syncthreads(); if (i == 0) out[1] = out[0] >= blockDim.x; }
KERNEL(sum_then_shuffle) {
  FLAT;
  unsigned sum = 0;
  for (int j = i; j < 3 * n + width; j += stride) sum = sum * 3 + in[j];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
  out[i] = sum;
}
)";

class AccessPatterns : public DeviceTest {};
LANEWISE_ON_TARGETS(AccessPatterns, cpu_vector, gpu);

TEST_P(AccessPatterns, AgreeWithFibers) {
  constexpr int count = 9001;
  std::vector<unsigned> in(10 * count);
  std::ranges::generate(in, std::mt19937(1));
  auto run = [&](const Program& program, const std::string& name, int width) {
    const auto out = program.device().zeros<unsigned>(in.size());
    program.kernel(name).launch({ceil_div(count, 128), 128}, program.device().upload(in), out,
                                count, width);
    return out.download();
  };
  const Program oracle = Device::cpu().compile(source, {.engine = Engine::fibers});
  const Program program = compile(source);
  for (const Signature& kernel : oracle.kernels()) {
    for (int width : {1, 3, 16, 21, 56, 250}) {
      EXPECT_TRUE(run(program, kernel.name, width) == run(oracle, kernel.name, width))
          << kernel.name << ", width " << width;
    }
  }
}

// More places than a thread's table holds, also before the parameter and past the private copy.
TEST_P(AccessPatterns, SumsIntoManyPlacesAllArrive) {
  const Program program = compile(R"(
      template <class T> __global__ void scatter(T* sums, const int* places, int sign) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        atomicAdd(sums + places[i], T(sign * (i % 3)));
      })");
  constexpr int count = 1 << 20, margin = 64, length = 5'000'000;
  std::vector<int> places(count);
  std::mt19937 random(2);
  for (int& place : places) place = int(random() % (random() % 8 ? 30'000 : length)) - margin;
  const auto check = [&]<class T>(const char* name, T) {
    std::vector<T> expected(length);
    const Buffer<T> sums = device().zeros<T>(length);
    for (const int sign : {2, -1}) {
      for (int i = 0; i < count; ++i) expected[margin + places[i]] += T(sign * (i % 3));
      program.kernel(name).launch({count / 256, 256}, sums.slice(margin, length - margin),
                                  device().upload(places), sign);
      EXPECT_TRUE(sums.download() == expected) << name << " " << sign;
    }
  };
  check("scatter<int>", int{});
  check("scatter<unsigned long long>", std::uint64_t{});
  check("scatter<float>", float{});
  check("scatter<double>", double{});
}

}  // namespace
}  // namespace lanewise::test
