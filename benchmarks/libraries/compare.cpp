// cuBLAS's product and cuFFT on the CPU, beside the libraries beneath them on their own threads.

#include <cublas_v2.h>
#include <cufft.h>
#include <ducc0/fft/fftnd_impl.h>
#include <fmt/format.h>

#include <thread>

#include "cpu/matmul/openblas.h"
#include "programs/onednn.h"
#include "programs/timing.h"

namespace lanewise::benchmarks {
namespace {

constexpr std::array row_counts{1, 4, 16, 64, 256, 1024, 4096};

int thread_count() {
  int count = 0;
  cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0);
  return count;
}

template <class T>
struct Array {
  explicit Array(size_t count) {
    cudaMallocManaged(&data, count * sizeof(T));
    std::fill_n(data, count, T(0.25));
  }
  Array(const Array&) = delete;
  ~Array() { cudaFree(data); }

  T* data = nullptr;
};

// Each call is waited for. A burst takes about 20 ms, or one call.
void compare(const std::string& name, const auto& front, const auto& beneath) {
  const auto ours = [&] {
    if (front() != 0 || cudaStreamSynchronize(nullptr) != cudaSuccess)
      throw Error(name + " failed");
  };
  ours();
  const int repeats = 1 + static_cast<int>(20'000 / microseconds(ours));
  const auto trial = [&](const auto& call) {
    return [&] {
      // Until the other side's threads have stopped spinning.
      std::this_thread::sleep_for(std::chrono::milliseconds(130));
      if (repeats > 1) call();
      return microseconds([&] {
               for (int i = 0; i < repeats; ++i) call();
             }) /
             repeats;
    };
  };
  const auto [own, other] = medians(5, trial(ours), trial(beneath));
  fmt::print("{:28} {:10.1f} µs, beneath {:10.1f} µs, ratio {:.2f}\n", name, own, other,
             own / other);
  std::fflush(stdout);
}

// A layer: each of `rows` inputs times the transpose of a square matrix of weights.
template <class T>
void compare_products(int side, const auto& multiply) {
  const OneDnn onednn;
  onednn.set_threads(thread_count());
  const auto set_threads =
      reinterpret_cast<void (*)(int)>(cpu::find_in_openblas("openblas_set_num_threads"));
  cublasHandle_t handle = nullptr;
  cublasCreate(&handle);
  const T one = 1;
  const T zero = 0;
  for (const int rows : row_counts) {
    const Array<T> x(size_t{1} * rows * side);
    const Array<T> w(size_t{1} * side * side);
    const Array<T> y(size_t{1} * rows * side);
    const auto beneath = [&] {
      if (std::is_same_v<T, float> && rows > 1) {
        const auto floats = [](const auto& array) { return reinterpret_cast<float*>(array.data); };
        onednn.sgemm('N', 'T', rows, side, side, 1, floats(x), side, floats(w), side, 0, floats(y),
                     side);
        return;
      }
      set_threads(thread_count());
      if (rows == 1) {
        cpu::blas<"?gemv", T>('T', side, side, one, w.data, side, x.data, 1, zero, y.data, 1);
      } else {
        cpu::blas<"?gemm", T>('T', 'N', side, rows, side, one, w.data, side, x.data, side, zero,
                              y.data, side);
      }
      set_threads(1);
    };
    compare(
        fmt::format("{}gemm {} x {} x {}", cpu::blas_letter<T>, rows, side, side),
        [&] {
          return multiply(handle, CUBLAS_OP_T, CUBLAS_OP_N, side, rows, side, &one, w.data, side,
                          x.data, side, &zero, y.data, side);
        },
        beneath);
  }
}

// With `is_plane` both axes are transformed, and otherwise each row.
void compare_transforms(int length, bool is_plane) {
  using Complex = std::complex<float>;
  for (const int rows : row_counts) {
    const Array<Complex> in(size_t{1} * rows * length);
    const Array<Complex> out(size_t{1} * rows * length);
    cufftHandle plan = 0;
    is_plane ? cufftPlan2d(&plan, rows, length, CUFFT_C2C)
             : cufftPlan1d(&plan, length, CUFFT_C2C, rows);
    std::vector<size_t> shape{static_cast<size_t>(rows), static_cast<size_t>(length)};
    if (rows == 1) shape.erase(shape.begin());
    const std::vector<size_t> axes =
        is_plane && rows > 1 ? std::vector<size_t>{0, 1} : std::vector{shape.size() - 1};
    compare(
        fmt::format("fft {} {} x {}", is_plane ? "plane" : "rows", rows, length),
        [&] {
          return cufftExecC2C(plan, reinterpret_cast<cufftComplex*>(in.data),
                              reinterpret_cast<cufftComplex*>(out.data), CUFFT_FORWARD);
        },
        [&, threads = thread_count()] {
          ducc0::c2c(ducc0::cfmav<Complex>(in.data, shape), ducc0::vfmav<Complex>(out.data, shape),
                     axes, true, 1.0F, threads);
        });
    cufftDestroy(plan);
  }
}

}  // namespace
}  // namespace lanewise::benchmarks

int main() try {
  using namespace lanewise::benchmarks;
  setenv("LANEWISE_DEVICE", "cpu", 1);
  for (const int side : {512, 2048}) {
    compare_products<float>(side, cublasSgemm_v2);
    compare_products<double>(side, cublasDgemm_v2);
  }
  compare_transforms(4096, false);
  compare_transforms(1000, true);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
