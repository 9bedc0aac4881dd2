// Whole programs: what host code may hold, and which kernels its launches instantiate.

#include "frontend/host_code_test.h"

namespace lanewise::test {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

class HostCode : public HostCodeTest {};
LANEWISE_ON_CPU_AND_GPU(HostCode);

TEST_P(HostCode, AWholeProgramRuns) {
  const Program program = compile(R"(
      #include <cuda_runtime.h>
      #include <sys/param.h>
      #include <unistd.h>
      #include <algorithm>
      #include <chrono>
      #include <fstream>
      #include <iostream>
      #include <map>
      #include <memory>
      #include <random>
      #include <thread>
      #include <vector>
      using namespace std;
      struct Pair {
        int a, b;
        friend ostream& operator<<(ostream& out, Pair p) { return out << p.a; }
      };
      template <class T> __global__ void k(T* out) {
        const Pair p{min(3, 4), std::max(10, 20)};
        *out = MAX(p.a, 1) + p.b + abs(-100) + isfinite(1.0f);
      }
      int main() try {
        vector<int> host(4);
        auto owner = make_unique<int>(mt19937()());
        thread([&] { k<<<1, 1>>>(host.data()); }).join();
        cout << Pair{} << chrono::steady_clock::now().time_since_epoch().count() << endl;
        throw runtime_error("never run");
      } catch (const exception&) { return 1; })");
  EXPECT_THAT(names_in(program), ElementsAre("k<int>"));
  EXPECT_EQ(result_of(program, "k<int>"), 124);
}

TEST_P(HostCode, EveryWayToLaunchInstantiates) {
  EXPECT_THAT(kernels_of(R"(
      template <int n> void declared_early();
      void calls_early() { declared_early<1>(); }
      template <int n> __global__ void by(int*) {}
      template <int n> void declared_early() { by<n><<<1, 1>>>(nullptr); }
      template <int n> struct Runner { void run() { by<n><<<1, 1>>>(nullptr); } };
      template <class F> void dispatch(F f) { f(std::integral_constant<int, 3>()); }
      #define LAUNCH(n) by<n><<<1, 1>>>(nullptr)
      void (*table[])(int*) = {by<4>};
      template <int n> void explicitly() { LAUNCH(n); }
      template void explicitly<5>();
      template <int n> void never() { LAUNCH(n); }
      int main() {
        Runner<2>().run();
        dispatch([](auto n) { by<n.value><<<1, 1>>>(nullptr); });
        LAUNCH(6);
        cudaLaunchKernel((void*)by<7>, dim3(1), dim3(1), nullptr, 0, 0);
        cudaLaunchConfig_t config = {};
        cudaLaunchKernelEx(&config, by<8>, nullptr);
        auto pointer = by<9>;
        pointer<<<1, 1>>>(nullptr);
      })"),
              UnorderedElementsAre("by<1>", "by<2>", "by<3>", "by<4>", "by<5>", "by<6>", "by<7>",
                                   "by<8>", "by<9>"));
}

TEST_P(HostCode, EveryStatementOfATemplateCanLaunch) {
  EXPECT_THAT(kernels_of(R"(
      template <class T> using Pointer = void (*)(T*);
      template <class T> Pointer<T> choose() { return k; }
      template <class T> struct Job { Job(T* x) { k<<<1, 1>>>(x); } };
      template <class T> Job<T> start(T* x) { return {x}; }
      template <class T> auto run(T* x) {
        try { throw 1; } catch (int code) { k<<<code, 1>>>(x); }
        for (T* y : {x, x}) k<<<1, 1>>>(&y);
        auto later = [&] { k<<<1, 1>>>((const T*)x); };
        do { if (x) goto end; start((char*)x); } while (choose<long>());
      end:
        return 1;
      }
      int main() { return run((int*)nullptr); })"),
              UnorderedElementsAre("k<int>", "k<int *>", "k<const int>", "k<char>", "k<long>"));
}

TEST_P(HostCode, ADeviceLambdaBecomesAKernel) {
  EXPECT_EQ(kernels_of(R"(
      template <class F> __global__ void each(F f) { f(threadIdx.x); }
      template <class T> void fill(T* x) {
        T value = not_declared();
        if (x) each<<<1, 32>>>([=] __device__(int i) { x[i] = value; });
      }
      void fill_both(float* x, int* y) { fill(x), fill(y); })")
                .size(),
            2);
}

TEST_P(HostCode, LibrariesMayBeAbsent) {
  const Program program = compile(R"(
      #include <GL/glew.h>
      #include <cublas_v2.h>
      #include <cuda_gl_interop.h>
      #include <cudnn.h>
      #include <cufft.h>
      #include <immintrin.h>
      #include <mpi.h>
      #include <nccl.h>
      #include <nppi.h>
      #include <nvtx3/nvToolsExt.h>
      #include <omp.h>
      #if CUDNN_MAJOR >= 8
      #define PLAN cudnnNewPlan
      #else
      #define PLAN cudnnOldPlan
      void plan() { PLAN(); }
      #endif
      static cudnnHandle_t handle;
      struct Model { ncclComm_t ranks; MPI_Comm world; };
      __global__ void k(int* out) { *out = sizeof(cufftComplex) + int(__half(2)); }
      int main() { cudnnCreate(&handle); MPI_Init(0, 0); cudaThreadSynchronize(); })");
  EXPECT_EQ(result_of(program), 10);
}

TEST_P(HostCode, LaunchesSurviveTheErrorsAroundThem) {
  EXPECT_THAT(
      kernels_of(R"(
      #include <cudnn.h>
      struct Model { cudnnHandle_t handle; double* weights; };
      int main() {
        missing::Thing thing;
        auto count = not_declared();
        if (not_declared(thing)) k<char><<<count, 1>>>(thing.data());
        k<short><<<no_such_grid, 1, 0, no_such_stream()>>>(nullptr);
        for (int i = 0; i < nothing; ++i) k<int><<<1, 1>>>(not_declared());
        Model model;
        k<<<1, CUDNN_DIM_MAX>>>(model.weights);
        not_declared(k<long>);
        this is not even C++;
        k<<<1, 1>>>((float*)not_declared());
      })"),
      UnorderedElementsAre("k<char>", "k<short>", "k<int>", "k<double>", "k<long>", "k<float>"));
}

TEST_P(HostCode, LaunchesSurviveErrorsInTemplates) {
  EXPECT_THAT(kernels_of(R"(
      #include <cudnn.h>
      template <class T> int run(cudnnHandle_t handle, T* x) {
        missing::Thing thing;
        Unknown unknown;
        int count = not_declared(x);
        if (not_declared(x)) return unknown.size();
        else k<<<1, 1>>>(x);
        switch (cudnnQuery(handle, x)) { case CUDNN_STATUS_SUCCESS: k<T*><<<count, 1>>>(unknown); }
        if constexpr (sizeof(T) == 1) k<bool><<<1, 1>>>(nullptr);
        return x.no_such_member;
      }
      template int run<char>(cudnnHandle_t, char*);
      template <class T> void unused() { k<Unknown><<<1, 1>>>(nullptr); }
      int main() {
        cudnnHandle_t handle;
        run(handle, (float*)nullptr);
        run<int>(not_declared(), nullptr);
      })"),
              UnorderedElementsAre("k<float>", "k<float *>", "k<int>", "k<int *>", "k<char>",
                                   "k<char *>", "k<bool>"));
}

TEST_P(HostCode, OnlyTheArgumentsThatDeduceAKernelMustBeRight) {
  EXPECT_THAT(kernels_of(R"(
      template <class T> __global__ void sized(T*, int) {}
      template <class T> void run(T* x, int) {
        CUDA_ARRAY_DESCRIPTOR shape;
        sized<<<shape.Height, 1>>>(x, shape.Width);
      }
      void f(float* x, char* y) {
        cudaFuncAttributes attributes;
        sized<<<1, 1>>>(x, attributes.numRegs);
        run(y, not_declared());
      })"),
              UnorderedElementsAre("sized<float>", "sized<char>"));
}

TEST_P(HostCode, ErrorsBesideWhatAKernelUsesAreTolerated) {
  EXPECT_EQ(result_of(R"(
      struct Grid {
        int width = 5;
        void upload(Unknown handle) { handle.go(nothing); }
        static Unknown shared;
      };
      template <class T> struct Box { T value; __host__ __device__ T twice() { return value * 2; } };
      float fminf(float a, float b) { return a < b ? a : b; }
      Unknown width;
      __global__ void k(int* out) { *out = Box<int>{Grid().width}.twice() + fminf(1, 2); }
      int main() { Box<Grid>().twice(); })"),
            11);
}

TEST_P(HostCode, ASourceForNvrtcMayDefineTheCTypes) {
  EXPECT_THAT(names_in(compile(R"(
      typedef long long int64_t;
      template <class T> __global__ void k(T*) {}
      void run(int64_t* x) { k<<<1, 1>>>(x); })")),
              ElementsAre("k<long long>"));
}

TEST_P(HostCode, ThrustVectorsGiveTheirTypes) {
  EXPECT_THAT(kernels_of(R"(
      #include <thrust/device_vector.h>
      int main() {
        thrust::device_vector<short> x(8);
        k<<<1, 1>>>(thrust::raw_pointer_cast(x.data()));
      })"),
              ElementsAre("k<short>"));
}

}  // namespace
}  // namespace lanewise::test
