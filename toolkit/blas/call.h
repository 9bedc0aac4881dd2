#pragma once

// A call of cuBLAS on the CPU, and its arguments in the form that OpenBLAS takes.

#define __LW_PLAIN_API
#include <cublasLt.h>

#include "cpu/matmul/openblas.h"
#include "front/library.h"
#include "front/numbers.h"

struct cublasContext {
  cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;
  // These allow shortcuts, of which the CPU takes none.
  cublasMath_t math_mode = CUBLAS_DEFAULT_MATH;
  cublasAtomicsMode_t atomics_mode = CUBLAS_ATOMICS_NOT_ALLOWED;
};

namespace lanewise::blas {

using namespace front;
using cpu::Team;
using std::int64_t;

extern Library library;
using Entry = Entries<library, "cublasSetStream_v2", cublasContext>;

// Each of these checks its argument, and has the layout of Fortran's.
template <class Enum, Literal letters>
struct Choice {
  Choice(Enum value) : letter(letters.text[checked(value)]) {}
  bool operator==(Enum value) const { return letter == letters.text[value]; }

  static size_t checked(Enum value) {
    require(static_cast<size_t>(value) < sizeof letters.text - 1);
    return value;
  }

  char letter;
};
using Op = Choice<cublasOperation_t, "NTC">;
using Fill = Choice<cublasFillMode_t, "LU">;
using Side = Choice<cublasSideMode_t, "LR">;
using Diagonal = Choice<cublasDiagType_t, "NU">;

struct Step {
  Step(int64_t given) : value(static_cast<int>(given)) {
    if (value != given) lack("a size or a step of 2^31 or more");
  }
  operator int64_t() const { return value; }

  int value;
};

struct Size : Step {
  Size(int64_t given) : Step(given) { require(given >= 0); }
};

// One array, several that are a stride apart, or a table of their addresses on the device.
struct Arrays {
  Arrays(const void* start, cudaDataType type, int64_t stride = 0)
      : start(start), type(type), stride(stride) {}
  Arrays(const void* const* table, cudaDataType type)
      : start(static_cast<const void*>(table)), type(type), is_table(true) {}
  template <class T>
  Arrays(const T* start, int64_t stride = 0) : Arrays(start, data_type<T>, stride) {}
  template <class T>
  Arrays(T* const* table)
      : Arrays(reinterpret_cast<const void* const*>(table), data_type<std::remove_const_t<T>>) {}

  // Of an element of one of them.
  void* address(int64_t batch, int64_t element = 0) const {
    const void* first = is_table ? static_cast<const void* const*>(start)[batch] : start;
    return const_cast<std::byte*>(static_cast<const std::byte*>(first)) +
           (batch * stride + element) * size_of(type);
  }
  template <class T>
  T* at(int64_t batch) const {
    return static_cast<T*>(address(batch));
  }

  const void* start;
  cudaDataType type;
  int64_t stride = 0;
  bool is_table = false;
};

// How many elements a matrix or a vector spans. These refuse a bad leading dimension or step.
inline int64_t span_of(int64_t rows, int64_t columns, int64_t ld) {
  require(ld >= std::max<int64_t>(rows, 1));
  return rows == 0 || columns == 0 ? 0 : (columns - 1) * ld + rows;
}
inline int64_t span_of(int64_t count, Step step) {
  require(step != 0);
  return span_of(1, count, std::abs(step));
}

// The start of the part of a vector from its element `first`. A negative step runs it backwards.
template <class T>
T* part_of(T* vector, int64_t size, Step step, int64_t first, int64_t count) {
  return vector + (step < 0 ? size - first - count : first) * std::abs(step);
}

class Call : public Submission {
 public:
  Call(const Submission& call, bool has_device_scalars)
      : Submission(call), has_device_scalars(has_device_scalars) {}
  Call(const std::pair<Submission, std::shared_ptr<cublasContext>>& made)
      : Call(made.first, made.second->pointer_mode == CUBLAS_POINTER_MODE_DEVICE) {}

  template <class T>
  Scalar<T> scalar(const T* address) const {
    return {*this, address, has_device_scalars};
  }

  // Each array must have `count` elements. Those of a table are checked before the work runs.
  void check(const char* name, const Arrays& arrays, int64_t count, int64_t batches = 1);
  void submit(double nanoseconds, std::function<void(Team&)> work) const;
  // The same for work that writes scalars, which the host waits for if they are its own.
  void submit_results(double nanoseconds, std::function<void(Team&)> work) const;

  // Submits one of OpenBLAS's routines, which takes about `operations` multiplications.
  template <Literal routine, class T>
  void run(int64_t operations, const auto&... arguments) const {
    submit(time_for<T>(operations), [=](Team&) { call_routine<routine, T>(arguments...); });
  }

  template <Literal routine, class T>
  static void call_routine(const auto&... arguments) {
    const auto read = [](const auto& argument) {
      if constexpr (requires { argument.get(); }) {
        return argument.get();
      } else {
        return argument;
      }
    };
    cpu::blas<routine, T>(read(arguments)...);
  }

  // In nanoseconds, for work that is bound by memory.
  template <class T>
  static double time_for(int64_t elements) {
    return static_cast<double>(elements) * sizeof(T) / 32;
  }

  const bool has_device_scalars;

 private:
  struct Table {
    const char* name;
    Arrays arrays;
    int64_t count, batches;
  };

  std::vector<Table> tables_;
};

}  // namespace lanewise::blas

// These define a routine and its twin with sizes of 64 bits. The names of most have _v2.
#define LANEWISE_BLAS_ONE(name, ...) \
  LANEWISE_DEFINE(cublas##name, lanewise::blas::Entry::work<"cublas" #name, __VA_ARGS__>)
#define LANEWISE_BLAS_V1(name, ...) \
  LANEWISE_BLAS_ONE(name, __VA_ARGS__) LANEWISE_BLAS_ONE(name##_64, __VA_ARGS__)
#define LANEWISE_BLAS_V2(name, ...) LANEWISE_BLAS_V1(name##_v2, __VA_ARGS__)

// These do so for several types, with a template whose last argument is the type.
#define LANEWISE_REAL(define, name, function, ...)            \
  define(S##name, function<__VA_ARGS__ __VA_OPT__(, ) float>) \
      define(D##name, function<__VA_ARGS__ __VA_OPT__(, ) double>)
#define LANEWISE_COMPLEX(define, name, function, ...)           \
  define(C##name, function<__VA_ARGS__ __VA_OPT__(, ) Complex>) \
      define(Z##name, function<__VA_ARGS__ __VA_OPT__(, ) DoubleComplex>)
#define LANEWISE_ALL(...) LANEWISE_REAL(__VA_ARGS__) LANEWISE_COMPLEX(__VA_ARGS__)
