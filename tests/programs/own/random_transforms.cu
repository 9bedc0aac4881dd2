// cuFFT on random shapes and layouts, against the definition of the transform.
// FLAGS: -std=c++20 -lcufft
#include <cufftXt.h>

#include "matrices.h"

using Sizes = std::vector<int>;

int count_of(const Sizes& sizes) {
  int count = 1;
  for (int size : sizes) count *= size;
  return count;
}

// Row-major, one axis at a time.
std::vector<Number> transform(std::vector<Number> values, const Sizes& sizes, int sign) {
  int step = count_of(sizes);
  for (const int size : sizes) {
    step /= size;
    std::vector<Number> next(values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      const int k = i / step % size;
      for (int j = 0; j < size; ++j) {
        next[i] +=
            values[i + (j - k) * step] * std::polar(1.0, sign * 2 * M_PI * (j * k % size) / size);
      }
    }
    values = next;
  }
  return values;
}

struct Side {
  Side(const Sizes& logical, int length, int room, bool is_packed)
      : sizes(logical), length(length) {
    sizes.back() = room;
    for (int& size : sizes) size += is_packed ? 0 : between(0, 2);
    step = is_packed ? 1 : between(1, 3);
    distance = count_of(sizes) * step + (is_packed ? 0 : 2 * between(0, 2));
  }

  // Calls `use(the index in the whole array, the element)` for those that are stored.
  template <class T>
  void visit(T* data, const Sizes& logical, int batches, const auto& use) const {
    for (int i = 0; i < batches * count_of(logical); ++i) {
      int rest = i, place = 0, scale = step;
      for (int axis = logical.size() - 1; axis >= 0; --axis) {
        place += rest % logical[axis] * scale;
        rest /= logical[axis];
        scale *= sizes[axis];
      }
      if (i % logical.back() < length) use(i, data[rest * distance + place]);
    }
  }

  Sizes sizes;
  int length, step, distance;
};

template <class In, class Out>
void try_one(cufftType type, Sizes sizes, int batches) {
  const int layout = between(0, 2), whole = sizes.back(), half = whole / 2 + 1;
  const bool is_packed = layout != 0, is_in_place = layout == 2,
             is_real = sizeof(In) != sizeof(Out);
  const auto side = [&](bool holds_complex) {
    const int length = is_real && holds_complex ? half : whole;
    return Side(sizes, length, is_real && !holds_complex && is_in_place ? 2 * half : length,
                is_packed);
  };
  Side from = side(is_complex<In>), to = side(is_complex<Out>);
  const int sign = is_real ? (is_complex<In> ? 1 : -1) : 2 * between(0, 1) - 1;

  // A spectrum for real results is that of real numbers.
  std::vector<Number> input(batches * count_of(sizes));
  for (Number& value : input) value = is_real ? any<double>() : any<In>();
  if (!is_complex<Out>) input = transform(input, sizes, -1);
  const std::vector<Number> expected = transform(input, sizes, sign);

  In* in = managed<In>(batches * from.distance);
  Out* out = is_in_place ? reinterpret_cast<Out*>(in) : managed<Out>(batches * to.distance);
  from.visit(in, sizes, batches, [&](int i, In& element) { element = narrow<In>(input[i]); });
  cufftHandle plan;
  CHECK(cufftPlanMany(&plan, sizes.size(), sizes.data(), is_packed ? nullptr : from.sizes.data(),
                      from.step, from.distance, is_packed ? nullptr : to.sizes.data(), to.step,
                      to.distance, type, batches) == CUFFT_SUCCESS);
  CHECK(cufftXtExec(plan, in, out, sign) == CUFFT_SUCCESS && cufftDestroy(plan) == CUFFT_SUCCESS);
  OK(cudaDeviceSynchronize());
  double worst = 0;
  to.visit(out, sizes, batches, [&](int i, Out got) { worst += norm(widen(got) - expected[i]); });
  double size = 0;
  for (Number value : expected) size += norm(value);
  CHECK(sqrt(worst) <= sqrt(size) * (type >= CUFFT_Z2Z ? 1e-13 : 2e-6));
}

int main() {
  for (int round = 0; round < 13; ++round) {
    Sizes sizes(between(1, 3));
    for (int& size : sizes) size = between(2, sizes.size() == 1 ? 130 : 13);
    if (round == 0) sizes = {32, 24, 48};  // enough for threads to share
    if (round == 1) sizes = {5, 1, 6};
    const int batches = between(1, 3);
    try_one<float2, float2>(CUFFT_C2C, sizes, batches);
    try_one<float, float2>(CUFFT_R2C, sizes, batches);
    try_one<float2, float>(CUFFT_C2R, sizes, batches);
    try_one<double2, double2>(CUFFT_Z2Z, sizes, batches);
    try_one<double, double2>(CUFFT_D2Z, sizes, batches);
    try_one<double2, double>(CUFFT_Z2D, sizes, batches);
  }
  cufftHandle plan;
  CHECK(cufftPlan1d(&plan, 0, CUFFT_C2C, 1) == CUFFT_INVALID_SIZE);
  CHECK(cufftPlan1d(&plan, 8, cufftType(7), 1) == CUFFT_INVALID_TYPE);
  CHECK(cufftExecC2C(12345, nullptr, nullptr, CUFFT_FORWARD) == CUFFT_INVALID_PLAN);
  return report();
}
