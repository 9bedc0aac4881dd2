// Vectors. The threads share out pieces of a fixed length, so their number changes no result.

#include <numeric>

#include "blas/call.h"

using namespace lanewise;
using namespace lanewise::blas;

namespace {

constexpr int64_t piece = 1 << 15;

// Unlike the matrix routines, these take a step of zero, and do nothing if `size` is not positive.
template <class T>
struct Vector {
  Vector(Call& call, const char* name, T* start, int64_t size, Step step)
      : start(start), size(size), step(step) {
    if (size > 0) call.check(name, start, step == 0 ? 1 : span_of(size, step));
  }

  T* part(int64_t first, int64_t count) const { return part_of(start, size, step, first, count); }

  T* start;
  int64_t size;
  Step step;
};

// Calls `use(count, each vector's part)`, where a part is an address and a step. OpenBLAS lacks the
// types of 16 bits, so for those it gets a copy in floats.
template <class T, class... Others>
auto with_parts(int64_t first, int64_t count, const auto& use, const Vector<T>& vector,
                const Others&... others) {
  const auto go_on = [&](auto* start, Step step) {
    const auto bound = [&](Size size, const auto&... rest) {
      return use(size, start, step, rest...);
    };
    if constexpr (sizeof...(Others) == 0) {
      return bound(count);
    } else {
      return with_parts(first, count, bound, others...);
    }
  };
  if constexpr (is_narrow<std::remove_const_t<T>>) {
    const auto element = [&](int64_t i) { return vector.part(first + i, 1); };
    std::vector<float> wide(count);
    for (int64_t i = 0; i < count; ++i) wide[i] = static_cast<float>(*element(i));
    if constexpr (std::is_const_v<T>) {
      return go_on(wide.data(), 1);
    } else {
      go_on(wide.data(), 1);
      for (int64_t i = 0; i < count; ++i) *element(i) = T(wide[i]);
    }
  } else {
    return go_on(vector.part(first, count), vector.step);
  }
}

template <class... Ts>
void update(const Call& call, const auto& use, const Vector<Ts>&... vectors) {
  const int64_t size = std::max({vectors.size...});
  if (size <= 0) return;
  // With a step of zero, every piece would write the same element.
  const bool can_share = ((std::is_const_v<Ts> || vectors.step != 0) && ...);
  const double nanoseconds = (Call::time_for<Ts>(size) + ...);
  call.submit(nanoseconds, [=](Team& team) {
    team.share_range(
        size, can_share ? piece : size, nanoseconds,
        [&](int64_t first, int64_t count) { with_parts(first, count, use, vectors...); });
  });
}

// `combine` gets the result for each piece.
template <class Result, class... Ts>
void reduce(Call& call, Result* result, const auto& use, const auto& combine,
            const Vector<Ts>&... vectors) {
  const int64_t size = std::max({int64_t{0}, vectors.size...});
  call.check_array("the result", result, call.has_device_scalars ? 1 : 0, sizeof *result);
  require(result != nullptr);
  const double nanoseconds = (Call::time_for<Ts>(size) + ...);
  call.submit_results(nanoseconds, [=](Team& team) {
    std::vector<decltype(with_parts(0, 0, use, vectors...))> parts(ceil_div(size, piece));
    team.share_range(size, piece, nanoseconds, [&](int64_t first, int64_t count) {
      parts[first / piece] = with_parts(first, count, use, vectors...);
    });
    *result = static_cast<Result>(combine(parts));
  });
}

constexpr auto add_up = []<class T>(const std::vector<T>& parts) {
  return std::accumulate(parts.begin(), parts.end(), T());
};

// The name of a routine that gives a real number.
template <Literal of_real, Literal of_complex, Literal of_double_complex, class T>
Real<T> call_for_real(const auto&... arguments) {
  if constexpr (std::is_same_v<T, Complex>) return cpu::blas<of_complex, T, Real<T>>(arguments...);
  if constexpr (is_complex<T>) return cpu::blas<of_double_complex, T, Real<T>>(arguments...);
  return cpu::blas<of_real, T, Real<T>>(arguments...);
}

// The first element with the largest, or the least, sum of its parts' sizes. It counts from one.
template <class Index, class Better, class T>
void find(Call call, int64_t n, const T* x, Step x_step, Index* result) {
  using Found = std::pair<Real<T>, int64_t>;
  const auto in_piece = [](Size count, const T* start, Step step) {
    constexpr bool is_largest = std::is_same_v<Better, std::greater<>>;
    const int index = is_largest ? cpu::blas<"i?amax", T, int>(count, start, step)
                                 : cpu::blas<"i?amin", T, int>(count, start, step);
    const T value = start[(index - 1) * step];
    return Found(std::abs(std::real(value)) + std::abs(std::imag(value)), index);
  };
  const auto best = [](const std::vector<Found>& parts) -> int64_t {
    const auto found = std::ranges::min_element(parts, Better(), &Found::first);
    return parts.empty() ? 0 : (found - parts.begin()) * piece + found->second;
  };
  reduce(call, result, in_piece, best, Vector(call, "x", x, x_step > 0 ? n : 0, x_step));
}

template <class T>
void asum(Call call, int64_t n, const T* x, Step x_step, Real<T>* result) {
  reduce(
      call, result,
      [](auto... part) { return call_for_real<"?asum", "scasum", "dzasum", T>(part...); }, add_up,
      Vector(call, "x", x, x_step > 0 ? n : 0, x_step));
}

template <class T>
using Norm = std::conditional_t<is_narrow<T>, T, Real<Wide<T>>>;

template <class T>
void nrm2(Call call, int64_t n, const T* x, Step x_step, Norm<T>* result) {
  using R = Real<Wide<T>>;
  reduce(
      call, result,
      [](auto... part) { return call_for_real<"?nrm2", "scnrm2", "dznrm2", Wide<T>>(part...); },
      [](const std::vector<R>& parts) {
        return cpu::blas<"?nrm2", R, R>(Size(std::ssize(parts)), parts.data(), 1);
      },
      Vector(call, "x", x, x_step > 0 ? n : 0, x_step));
}

template <Literal routine, class T>
void dot(Call call, int64_t n, const T* x, Step x_step, const T* y, Step y_step, T* result) {
  reduce(
      call, result, [](auto... parts) { return cpu::blas<routine, Wide<T>, Wide<T>>(parts...); },
      add_up, Vector(call, "x", x, n, x_step), Vector(call, "y", y, n, y_step));
}

template <class T>
void axpy(Call call, int64_t n, const Wide<T>* alpha, const T* x, Step x_step, T* y, Step y_step) {
  update(
      call,
      [factor = call.scalar(alpha)](Size count, auto... parts) {
        Call::call_routine<"?axpy", Wide<T>>(count, factor, parts...);
      },
      Vector(call, "x", x, n, x_step), Vector(call, "y", y, n, y_step));
}

template <Literal routine, class Factor, class T>
void scale(Call call, int64_t n, const Factor* alpha, T* x, Step x_step) {
  update(
      call,
      [factor = call.scalar(alpha)](Size count, auto... part) {
        Call::call_routine<routine, Wide<T>>(count, factor, part...);
      },
      Vector(call, "x", x, x_step > 0 ? n : 0, x_step));
}

template <class T>
constexpr auto scal = scale<"?scal", Wide<T>, T>;

template <Literal routine, class From, class T>
void exchange(Call call, int64_t n, From* x, Step x_step, T* y, Step y_step) {
  update(
      call, [](auto... parts) { cpu::blas<routine, T>(parts...); }, Vector(call, "x", x, n, x_step),
      Vector(call, "y", y, n, y_step));
}

template <class T>
constexpr auto copy = exchange<"?copy", const T, T>;
template <class T>
constexpr auto swap_vectors = exchange<"?swap", T, T>;

template <Literal routine, class Sine, class T>
void rotate(Call call, int64_t n, T* x, Step x_step, T* y, Step y_step, const Real<T>* cosine,
            const Sine* sine) {
  update(
      call,
      [c = call.scalar(cosine), s = call.scalar(sine)](auto... parts) {
        Call::call_routine<routine, T>(parts..., c, s);
      },
      Vector(call, "x", x, n, x_step), Vector(call, "y", y, n, y_step));
}

template <class T>
constexpr auto rot = rotate<"?rot", T, T>;

template <class T>
void rotm(Call call, int64_t n, T* x, Step x_step, T* y, Step y_step,
          const std::array<T, 5>* given) {
  update(
      call,
      [parameters = call.scalar(given)](auto... parts) {
        Call::call_routine<"?rotm", T>(parts..., parameters);
      },
      Vector(call, "x", x, n, x_step), Vector(call, "y", y, n, y_step));
}

// All their arguments are scalars.
template <Literal routine, class T, class... Ts>
void make_rotation(const Call& call, Ts*... scalars) {
  require((scalars && ...));
  call.submit_results(0, [=](Team&) { cpu::blas<routine, T>(scalars...); });
}

template <class T>
constexpr auto rotg = make_rotation<"?rotg", T, T, T, Real<T>, T>;
template <class T>
constexpr auto rotmg = make_rotation<"?rotmg", T, T, T, T, const T, T>;

// The Ex routines take only the types that go with that of x.
template <class... Types>
void require_types(cudaDataType wanted, Types... given) {
  if (((given != wanted) || ...)) lack("that mix of types");
}

template <Literal of_complex>
void dot_ex(Call call, int64_t n, const void* x, cudaDataType type, Step x_step, const void* y,
            cudaDataType y_type, Step y_step, void* result, cudaDataType result_type,
            cudaDataType compute) {
  with_floating_type(type, [&]<class T> {
    require_types(type, y_type, result_type);
    require_types(data_type<Wide<T>>, compute);
    call_converted(is_complex<T> ? dot<of_complex, T> : dot<"?dot", T>, call, n, x, x_step, y,
                   y_step, result);
  });
}

void nrm2_ex(Call call, int64_t n, const void* x, cudaDataType type, Step step, void* result,
             cudaDataType result_type, cudaDataType) {
  with_floating_type(type, [&]<class T> {
    require_types(data_type<Norm<T>>, result_type);
    call_converted(nrm2<T>, call, n, x, step, result);
  });
}

void axpy_ex(Call call, int64_t n, const void* alpha, cudaDataType alpha_type, const void* x,
             cudaDataType type, Step x_step, void* y, cudaDataType y_type, Step y_step,
             cudaDataType compute) {
  with_floating_type(type, [&]<class T> {
    require_types(type, y_type);
    require_types(data_type<Wide<T>>, alpha_type, compute);
    call_converted(axpy<T>, call, n, alpha, x, x_step, y, y_step);
  });
}

void scal_ex(Call call, int64_t n, const void* alpha, cudaDataType alpha_type, void* x,
             cudaDataType type, Step step, cudaDataType compute) {
  with_floating_type(type, [&]<class T> {
    require_types(data_type<Wide<T>>, alpha_type, compute);
    call_converted(scal<T>, call, n, alpha, x, step);
  });
}

}  // namespace

#define LANEWISE_SEARCH(name, Better, T)             \
  LANEWISE_BLAS_ONE(name##_v2, find<int, Better, T>) \
  LANEWISE_BLAS_ONE(name##_v2_64, find<int64_t, Better, T>)
#define LANEWISE_OF_ONE_VECTOR(letter, prefix, T)     \
  LANEWISE_SEARCH(I##letter##amax, std::greater<>, T) \
  LANEWISE_SEARCH(I##letter##amin, std::less<>, T)    \
  LANEWISE_BLAS_V2(prefix##asum, asum<T>)             \
  LANEWISE_BLAS_V2(prefix##nrm2, nrm2<T>)
LANEWISE_OF_ONE_VECTOR(s, S, float)
LANEWISE_OF_ONE_VECTOR(d, D, double)
LANEWISE_OF_ONE_VECTOR(c, Sc, Complex)
LANEWISE_OF_ONE_VECTOR(z, Dz, DoubleComplex)

LANEWISE_ALL(LANEWISE_BLAS_V2, axpy, axpy)
LANEWISE_ALL(LANEWISE_BLAS_V2, copy, copy)
LANEWISE_ALL(LANEWISE_BLAS_V2, swap, swap_vectors)
LANEWISE_ALL(LANEWISE_BLAS_V2, scal, scal)
LANEWISE_ALL(LANEWISE_BLAS_V2, rot, rot)
LANEWISE_ALL(LANEWISE_BLAS_ONE, rotg_v2, rotg)
LANEWISE_REAL(LANEWISE_BLAS_V2, rotm, rotm)
LANEWISE_REAL(LANEWISE_BLAS_ONE, rotmg_v2, rotmg)
LANEWISE_REAL(LANEWISE_BLAS_V2, dot, dot, "?dot")
LANEWISE_COMPLEX(LANEWISE_BLAS_V2, dotu, dot, "?dotu")
LANEWISE_COMPLEX(LANEWISE_BLAS_V2, dotc, dot, "?dotc")
LANEWISE_BLAS_V2(Csscal, scale<"csscal", float, Complex>)
LANEWISE_BLAS_V2(Zdscal, scale<"zdscal", double, DoubleComplex>)
LANEWISE_BLAS_V2(Csrot, rotate<"csrot", float, Complex>)
LANEWISE_BLAS_V2(Zdrot, rotate<"zdrot", double, DoubleComplex>)
LANEWISE_BLAS_V1(DotEx, dot_ex<"?dotu">)
LANEWISE_BLAS_V1(DotcEx, dot_ex<"?dotc">)
LANEWISE_BLAS_V1(Nrm2Ex, nrm2_ex)
LANEWISE_BLAS_V1(AxpyEx, axpy_ex)
LANEWISE_BLAS_V1(ScalEx, scal_ex)
