// Built-in functions that no conformance job records.

#include "frontend/evaluate.h"

namespace lanewise {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Builtins : public test::EvaluatingTest {
 protected:
  // What each lane of one warp stores in `out`.
  static std::vector<int> by_lane(std::string_view source) {
    const auto out = device().zeros<int>(32);
    kernel(source).launch({.block = 32}, out);
    return out.download();
  }
};
LANEWISE_ON_EVERY_DEVICE(Builtins);

TEST_P(Builtins, BytesAreSwapped) {
  EXPECT_THAT(evaluate<long>("out[0] = __nv_bswap16(*in), out[1] = __nv_bswap32(*in);"
                             "out[2] = __nv_bswap64(*in);",
                             {0x0102030405060708}, 3),
              ElementsAre(0x0807, 0x08070605, 0x0807060504030201));
}

TEST_P(Builtins, ADependentLaunchSeesTheOneBefore) {
  const Kernel twice = kernel(R"(__global__ void k(int* x) {
    cudaTriggerProgrammaticLaunchCompletion();
    cudaGridDependencySynchronize();
    x[blockIdx.x] *= 2;
  })");
  const auto x = device().upload(std::vector(1000, 1));
  for (int i = 0; i < 3; ++i) twice.launch({.grid = 1000}, x);
  EXPECT_THAT(x.download(), Each(8));
}

TEST_P(Builtins, OrderedAtomicsUpdateEveryType) {
  const Program program = compile(R"(
    template <class T, int order, int scope> __global__ void k(long* memory, double* out) {
      T* x = (T*)memory;
      __nv_atomic_store_n(x, 6, __NV_ATOMIC_RELEASE, scope);
      *out++ = __nv_atomic_fetch_add(x, 5, order, scope);
      __nv_atomic_sub(x, 2, order);
      *out++ = __nv_atomic_exchange_n(x, 12, order, scope);
      T expected = 1;
      *out++ = __nv_atomic_compare_exchange_n(x, &expected, 3, false, order, __NV_ATOMIC_RELAXED);
      *out++ = expected;
      *out++ = __nv_atomic_compare_exchange_n(x, &expected, 10, true, order, __NV_ATOMIC_ACQUIRE);
      if constexpr (__is_integral(T)) {
        __nv_atomic_and(x, 6, order, scope), __nv_atomic_or(x, 9, order), __nv_atomic_xor(x, 1, order);
        __nv_atomic_max(x, T(-1), order, scope);
        *out++ = __nv_atomic_fetch_min(x, T(-2), order, scope) == 10;
        *out++ = *x == T(-2);
      }
    })");
  const auto results = [&](std::string_view arguments) {
    const auto out = device().zeros<double>(7);
    program.kernel(fmt::format("k<{}>", arguments)).launch({}, device().zeros<long>(1), out);
    return out.download();
  };
  EXPECT_THAT(results("int, 0, 0"), ElementsAre(6, 9, 0, 12, 1, 1, 1));
  EXPECT_THAT(results("long long, 2, 1"), ElementsAre(6, 9, 0, 12, 1, 1, 1));
  EXPECT_THAT(results("unsigned, 3, 2"), ElementsAre(6, 9, 0, 12, 1, 0, 1));
  EXPECT_THAT(results("unsigned long, 4, 3"), ElementsAre(6, 9, 0, 12, 1, 0, 1));
  EXPECT_THAT(results("float, 5, 4"), ElementsAre(6, 9, 0, 12, 1, 0, 0));
  EXPECT_THAT(results("double, 1, 3"), ElementsAre(6, 9, 0, 12, 1, 0, 0));
}

TEST_P(Builtins, OrderedAtomicsMoveSmallObjects) {
  constexpr std::string_view body = R"(
    int2 *cell = (int2*)out, first{in[0], 2}, second{3, 4}, seen;
    __nv_atomic_store(cell, &first, __NV_ATOMIC_SEQ_CST);
    __nv_atomic_exchange(cell, &second, &seen, __NV_ATOMIC_ACQ_REL);
    out[2] = seen.x;
    __nv_atomic_load(cell, &seen, __NV_ATOMIC_ACQUIRE);
    out[3] = __nv_atomic_compare_exchange(cell, &seen, &first, false, 0, 0);
    short none = 0;
    __nv_atomic_compare_exchange_n((short*)(out + 4) + 1, &none, 7, false, 0, 0);
    __nv_atomic_store_n((char*)(out + 4), 9, __NV_ATOMIC_RELAXED);
    out[5] = __nv_atomic_load_n((char*)(out + 4) + 2, __NV_ATOMIC_RELAXED);)";
  EXPECT_THAT(evaluate<int>(body, {5}, 6), ElementsAre(5, 2, 5, 1, 0x70009, 7));
}

constexpr std::string_view relay = R"(
  template <int order> __global__ void k(int* turn, int* sum) {
    while (__nv_atomic_load_n(turn, order, __NV_THREAD_SCOPE_DEVICE) != blockIdx.x) {}
    *sum += blockIdx.x;
    __nv_atomic_add(turn, 1, order, __NV_THREAD_SCOPE_DEVICE);
  })";

TEST_P(Builtins, OrderedAtomicsPassDataBetweenBlocks) {
  const auto turn = device().zeros<int>(1), sum = device().zeros<int>(1);
  kernel(relay, "k<__NV_ATOMIC_SEQ_CST>").launch({.grid = 20}, turn, sum);
  EXPECT_THAT(sum.download(), ElementsAre(190));
}

TEST(OrderedAtomics, HaveFencesOnlyIfAsked) {
  const Device gpu = Device::absent_cuda(90);
  const auto ptx = [&](std::string_view name) {
    const Kernel kernel = gpu.compile(relay).kernel(name);
    return kernel.prepare({}, gpu.zeros<int>(1), gpu.zeros<int>(1)).listing().assembly;
  };
  EXPECT_THAT(ptx("k<__NV_ATOMIC_RELAXED>"),
              testing::AllOf(Not(HasSubstr("fence")), Not(HasSubstr("membar"))));
  EXPECT_THAT(ptx("k<__NV_ATOMIC_ACQUIRE>"), HasSubstr("fence.acq_rel.gpu"));
}

TEST(OrderedAtomics, RefuseOtherTypes) {
  const auto compile = [](std::string_view type, std::string_view call) {
    Device::cpu().compile(fmt::format("__global__ void k({}* p) {{ {}; }}", type, call));
  };
  EXPECT_THAT([&] { compile("float", "__nv_atomic_min(p, 1, 0)"); },
              test::throws<CompileError>("__nv_atomic_fetch_min does not take this type"));
  EXPECT_THAT([&] { compile("int4", "__nv_atomic_load(p, p + 1, 0)"); },
              test::throws<CompileError>("1, 2, 4 or 8 bytes"));
}

TEST_P(Builtins, WarpFunctionsWithoutAMaskTakeTheActiveLanes) {
  const std::vector<int> got = by_lane(R"(
    #include <cuda_fp16.h>
    __global__ void k(int* out) {
      const int t = threadIdx.x;
      if (t >= 16) return;
      out[t] = __shfl(t, 3, 8) + 100 * __shfl_up(float(t), 1) + 10000 * __shfl_xor(double(t), 2) +
               1000000 * float(__shfl_down(__half(t), 1, 16));
      const unsigned odd = __ballot(t % 2);
      const int all = __all(t < 16), any = __any(t > 15);
      if (t == 0) out[16] = odd, out[17] = all, out[18] = any;
    })");
  for (int t = 0; t < 16; ++t) {
    EXPECT_EQ(got[t], t / 8 * 8 + 3 + 100 * std::max(t - 1, 0) + 10000 * (t ^ 2) +
                          1000000 * std::min(t + 1, 15));
  }
  EXPECT_THAT(std::span(got).subspan(16, 3), ElementsAre(0xaaaa, 1, 0));
}

TEST_P(Builtins, ASourcesOwnWarpFunctionsWin) {
  EXPECT_THAT(by_lane(R"(
    static __device__ bool __any(bool) { return true; }
    __device__ unsigned __ballot(int) { return 2; }
    #define __all(x) 4
    template <class T> __device__ T __shfl(T, int, int width = 32) { return 8; }
    template <class T> __device__ T __shfl_xor(T, int) { return 16; }
    template <class T> __device__ T __shfl_up(const T&, int, int = 32) { return 32; }
    // As was usual before CUDA had it, in terms of the one for integers.
    __device__ double __shfl_down(double x, unsigned delta, int width = 32) {
      return 64 * __shfl_down(int(x), delta, width);
    }
    __global__ void k(int* out) {
      out[threadIdx.x] = __any(0 > 1) + __ballot(false) + __all(0) + __shfl(0, 0) + __shfl_xor(0.f, 1) +
                         __shfl_up(0, 1) + __shfl_down(1.0, 1);
    })"),
              Each(127));
}

}  // namespace
}  // namespace lanewise
