// CCCL, cuRAND and their kin, beyond what the conformance jobs record.

#include "frontend/evaluate.h"

namespace lanewise {
namespace {

using test::throws;
using testing::Each;
using testing::ElementsAre;

class Libraries : public test::EvaluatingTest {};
LANEWISE_ON_CPU_AND_GPU(Libraries);

TEST_P(Libraries, SkippingAheadEqualsDrawing) {
  const Program program = compile(R"(
    #include <curand.h>
    #include <curand_kernel.h>
    template <class State>
    __global__ void k(int* agrees) {
      const unsigned count = threadIdx.x * 37;
      State drawn, skipped, far, farther;
      curand_init(99, 3, 0, &drawn);
      curand_init(99, 3, count, &skipped);
      for (unsigned i = 0; i < count; ++i) curand(&drawn);

      // Each place of a distance is 16 of the one before, and all of them make a subsequence.
      const unsigned long long unit = 1ull << 4 * (threadIdx.x % 16);
      far = farther = drawn;
      for (int i = 0; i < 16; ++i) skipahead(unit, &far);
      skipahead(16 * unit - 1, &farther);
      curand(&farther);
      agrees[threadIdx.x] = curand(&drawn) == curand(&skipped) && curand(&far) == curand(&farther);
      for (int i = 0; i < (sizeof(State) == 48 ? 16 : 8); ++i) skipahead(1ull << 63, &drawn);
      skipahead_sequence(1, &skipped);
      agrees[threadIdx.x] &= curand(&drawn) == curand(&skipped);
    })");
  for (const char* name : {"k<curandState>", "k<curandStatePhilox4_32_10_t>"}) {
    const Buffer<int> agrees = device().zeros<int>(128);
    program.kernel(name).launch({.block = 128}, agrees);
    EXPECT_THAT(agrees.download(), Each(1)) << name;
  }
}

TEST_P(Libraries, CcclLivesBesideTheStandardHeaders) {
  constexpr auto source = R"(
    #include <cuda/std/array>
    #include <cuda/std/limits>
    #include <cuda/std/tuple>
    #include <cstdint>
    #include <cuda_fp16.h>
    #include <tuple>
    static_assert(cuda::std::is_same_v<cuda::std::uint64_t, std::uint64_t>);
    __global__ void k(int* out) {
      const auto [a, b] = cuda::std::tuple(1, cuda::std::array{10, 20});
      const auto [c, d] = std::tuple(300, cuda::std::numeric_limits<__half>::max());
      *out = a + b[1] + c + int(d);
    })";
  for (const char* standard : {"-std=c++17", "-std=c++20"}) {
    EXPECT_EQ(result_of(source, {.flags = {standard}}), 321 + 65504) << standard;
  }
}

TEST_P(Libraries, PrecompilingCcclChangesNoMeaning) {
  EXPECT_EQ(result_of(R"(
    #include <cuda/std/type_traits>
    __device__ int cub = 3, half = 4;
    __global__ void k(int* out) { *out = cub * half; })"),
            12);
  EXPECT_EQ(result_of(R"(
    #define CUB_WRAPPED_NAMESPACE mine
    #include <cub/util_ptx.cuh>
    __global__ void k(int* out) { *out = 7 + mine::cub::RowMajorTid(1, 1, 1); })"),
            7);
}

TEST_P(Libraries, ThrustsAlgorithmsRunWithinAThread) {
  const Buffer<int> values = device().upload(std::vector{5, 1, 4, 2, 0});
  kernel(R"(
    #include <thrust/execution_policy.h>
    #include <thrust/reduce.h>
    #include <thrust/sort.h>
    __global__ void k(int* x) {
      thrust::sort(thrust::seq, x, x + 4);
      x[4] = thrust::reduce(thrust::device, x, x + 4);
    })")
      .launch({}, values);
  EXPECT_THAT(values.download(), ElementsAre(1, 2, 4, 5, 12));
}

TEST_P(Libraries, HostCodeMayUseThrustsContainersAndCubsAlgorithms) {
  const Program program = compile(R"(
    #include <cub/cub.cuh>
    #include <thrust/device_vector.h>
    #include <thrust/sort.h>
    #include <iostream>
    template <class T>
    __global__ void k(T* out) {
      __shared__ typename cub::WarpReduce<T, 1>::TempStorage storage;
      *out = cub::WarpReduce<T, 1>(storage).Sum(6);
    }
    int main() {
      thrust::device_vector<int> values(8);
      thrust::sort(values.begin(), values.end());
      size_t bytes = 0;
      cub::DeviceReduce::Sum(nullptr, bytes, values.begin(), values.begin(), 8);
      k<<<1, 1>>>(thrust::raw_pointer_cast(values.data()));
      std::cout << values[0];
    })");
  EXPECT_THAT(program.kernels(), ElementsAre(testing::Field(&Signature::name, "k<int>")));
  EXPECT_EQ(result_of(program, "k<int>"), 6);
}

TEST_P(Libraries, SharedObjectsAreNeitherConstructedNorDestroyed) {
  constexpr auto source = R"(
    __device__ int calls;
    struct Counted {
      int value;
      __device__ Counted(int = 0) { ++calls; }
      __device__ ~Counted() { ++calls; }
    };
    __shared__ Counted outer;
    __global__ void k(int* out) {
      __shared__ Counted inner[3] INITIALIZER;
      outer.value = inner[2].value = 4;
      *out = outer.value + inner[2].value + calls;
    })";
  EXPECT_EQ(result_of(source, {.flags = {"-DINITIALIZER="}}), 8);
  EXPECT_THAT([&] { compile(source, {.flags = {"-DINITIALIZER={1}"}}); },
              throws<CompileError>("initialization is not supported"));
}

// A phase takes three arrivals, and two after the drop. Each step gives a digit.
TEST_P(Libraries, AnMbarrierCountsPhases) {
  EXPECT_EQ(result_of(R"(
    #include <cuda_pipeline.h>
    __global__ void k(int* out) {
      __shared__ __mbarrier_t barrier;
      __mbarrier_init(&barrier, 3);
      for (int step = 0; step < 7; ++step) {
        __pipeline_arrive_on(&barrier);
        __pipeline_commit();
        __pipeline_wait_prior(0);
        const auto token = step == 3 ? __mbarrier_arrive_and_drop(&barrier) : __mbarrier_arrive(&barrier);
        *out = *out * 10 + __mbarrier_test_wait(&barrier, token) + 2 * __mbarrier_test_wait_parity(&barrier, 0);
      }
    })"),
            32210);
}

TEST(BarrierWaits, NeedWarpsOnlyWhereThreadsPart) {
  const auto run = [](const char* waiters) {
    const Buffer<int> out = Device::cpu().zeros<int>(64);
    const Program program = Device::cpu().compile(
        R"(
      #include <cuda/barrier>
      __global__ void k(int* out) {
        __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
        __shared__ int last;
        if (threadIdx.x == 0) init(&barrier, 64);
        __syncthreads();
        if (threadIdx.x == 63) last = 9;
        auto token = barrier.arrive();
        if (WAITERS) barrier.wait(cuda::std::move(token)), out[threadIdx.x] = last;
      })",
        {.flags = {fmt::format("-DWAITERS={}", waiters)}, .engine = Engine::vector});
    const Launch launch = program.kernel("k").prepare({.block = 64}, out);
    launch.run();
    return std::pair(launch.plan().level, std::ranges::count(out.download(), 9));
  };
  EXPECT_THAT(run("blockIdx.x == 0"), testing::Pair("regions", 64));
  EXPECT_THAT(run("threadIdx.x < 32"), testing::Pair("warps", 32));
}

TEST(BarrierWaits, ForArrivalsThatNeverComeAreADeadlock) {
  const Program program = Device::cpu().compile(R"(#include <cuda/barrier>
      __global__ void k() {
        __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
        if (threadIdx.x == 0) init(&barrier, 65);
        __syncthreads();
        barrier.arrive_and_wait();
      })");
  program.kernel("k").launch({.block = 64});
  EXPECT_THAT([] { Device::cpu().synchronize(); }, throws<DeviceError>("deadlock", "source.cu:6"));
}

TEST(LibrariesWithoutAGpu, CompileForOlderAndNewerGpus) {
  constexpr auto source = R"(
    #include <cub/cub.cuh>
    #include <cuda/pipeline>
    #include <cuda_pipeline.h>
    __global__ void k(int* x) {
      __shared__ cub::BlockReduce<int, 64>::TempStorage storage;
      __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
      __shared__ int items[4];
      init(&barrier, 1);
      cuda::memcpy_async(items, x, sizeof items, barrier);
      barrier.arrive_and_wait();
      *x = cub::BlockReduce<int, 64>(storage).Reduce(items, cuda::maximum<>());
    })";
  for (const int capability : {75, 80, 90}) {
    const Kernel kernel = Device::absent_cuda(capability).compile(source).kernel("k");
    EXPECT_EQ(kernel.signature().parameters.size(), 1);
  }
}

}  // namespace
}  // namespace lanewise
