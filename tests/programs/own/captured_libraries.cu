// Each library's work keeps its place in a stream, and in a graph that is captured from one.
// FLAGS: -lcublas -lcufft -lcurand -lcusparse
#include <cublas_v2.h>
#include <cufft.h>
#include <curand.h>
#include <cusparse.h>

#include "check.h"

constexpr int n = 64;

__global__ void count_up(float* x, int* round) {
  x[threadIdx.x] = *round + 1;
  __syncthreads();
  if (threadIdx.x == 0) ++*round;
}

int main() {
  cudaStream_t stream;
  OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  float *x = managed<float>(n), *y = managed<float>(n), *noise = managed<float>(n);
  float *twos = managed<float>(n), *spectrum = managed<float>(n + 2), *sum = managed<float>(1);
  int *round = managed<int>(1), *diagonal = managed<int>(n);
  for (int i = 0; i < n; ++i) diagonal[i] = i, twos[i] = 2;

  cublasHandle_t blas;
  cufftHandle plan;
  curandGenerator_t generator;
  cusparseHandle_t sparse;
  cusparseSpMatDescr_t doubling;
  cusparseDnVecDescr_t in, out;
  CHECK(!cublasCreate(&blas) && !cublasSetStream(blas, stream));
  CHECK(!cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
  CHECK(!cufftPlan1d(&plan, n, CUFFT_R2C, 1) && !cufftSetStream(plan, stream));
  CHECK(!curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT) &&
        !curandSetStream(generator, stream));
  CHECK(!cusparseCreate(&sparse) && !cusparseSetStream(sparse, stream));
  CHECK(!cusparseCreateCoo(&doubling, n, n, n, diagonal, diagonal, twos, CUSPARSE_INDEX_32I,
                           CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
  CHECK(!cusparseCreateDnVec(&in, n, x, CUDA_R_32F) &&
        !cusparseCreateDnVec(&out, n, y, CUDA_R_32F));
  void* buffer = managed<char>(1 << 16);
  cudaStream_t seen = nullptr;
  CHECK(!cublasGetStream(blas, &seen) && seen == stream);

  const auto submit = [&] {
    const float one = 1, zero = 0;
    count_up<<<1, n, 0, stream>>>(x, round);
    CHECK(!cusparseSpMV(sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, doubling, in, &zero, out,
                        CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, buffer));
    CHECK(!cufftExecR2C(plan, y, reinterpret_cast<cufftComplex*>(spectrum)));
    CHECK(!cublasSasum(blas, n + 2, spectrum, 1, sum));
    CHECK(!curandGenerateUniform(generator, noise, n));
  };
  submit();
  OK(cudaStreamSynchronize(stream));
  CHECK(*sum == 2 * n);

  cudaGraph_t graph;
  cudaGraphExec_t executable;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  submit();
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphInstantiate(&executable, graph));
  CHECK(*round == 1);
  for (int time = 2; time < 5; ++time) {
    const float before = noise[0];
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaStreamSynchronize(stream));
    CHECK(*sum == 2 * n * time && noise[0] != before);
  }
  CHECK(!cublasDestroy(blas) && !cufftDestroy(plan) && !curandDestroyGenerator(generator) &&
        !cusparseDestroy(sparse));
  return report();
}
