#pragma once

// Random column-major matrices of small integers, whose sums and products are exact in every type.

#include <complex>
#include <functional>
#include <random>
#include <vector>

#include "check.h"

using Number = std::complex<double>;

inline std::mt19937 randomness(1);
inline int between(int least, int most) { return least + randomness() % (most - least + 1); }

template <class T>
constexpr bool is_complex = std::is_same_v<T, float2> || std::is_same_v<T, double2>;

template <class T>
T narrow(Number x) {
  if constexpr (is_complex<T>) {
    return {decltype(T::x)(x.real()), decltype(T::x)(x.imag())};
  } else {
    return T(x.real());
  }
}

template <class T>
Number widen(T x) {
  if constexpr (is_complex<T>) {
    return {x.x, x.y};
  } else {
    return double(x);
  }
}

template <class T>
Number any() {
  return Number(between(-2, 2), is_complex<T> ? between(-2, 2) : 0);
}

// The values that a matrix should have.
struct Model {
  int rows, columns;
  std::vector<Number> values = std::vector<Number>(rows * columns);

  Number& operator()(int i, int j) { return values[i + j * rows]; }
  Number operator()(int i, int j) const { return values[i + j * rows]; }
};

inline Model model(int rows, int columns, const std::function<Number(int, int)>& value) {
  Model made{rows, columns};
  for (int j = 0; j < columns; ++j)
    for (int i = 0; i < rows; ++i) made(i, j) = value(i, j);
  return made;
}

// 1 transposes, and 2 also conjugates.
inline Model apply(int op, const Model& a) {
  if (op == 0) return a;
  return model(a.columns, a.rows, [&](int i, int j) { return op == 2 ? conj(a(j, i)) : a(j, i); });
}

inline Model operator*(const Model& a, const Model& b) {
  return model(a.rows, b.columns, [&](int i, int j) {
    Number sum = 0;
    for (int k = 0; k < a.columns; ++k) sum += a(i, k) * b(k, j);
    return sum;
  });
}

inline Model operator*(Number by, const Model& a) {
  return model(a.rows, a.columns, [&](int i, int j) { return by * a(i, j); });
}

inline Model operator+(const Model& a, const Model& b) {
  return model(a.rows, a.columns, [&](int i, int j) { return a(i, j) + b(i, j); });
}

template <class T>
Model random_model(int rows, int columns) {
  return model(rows, columns, [](int, int) { return any<T>(); });
}

// In managed memory, with padding that must stay as it is.
template <class T>
struct Stored {
  static constexpr double padding = 99;

  Stored(const Model& start, int row_step, int column_step, int first = 0)
      : start(start), row_step(row_step), column_step(column_step), first(first) {
    size = std::abs(row_step) * start.rows + column_step * start.columns + 1;
    OK(cudaMallocManaged(&data, size * sizeof(T)));
    std::fill_n(data, size, narrow<T>(padding));
    for (int j = 0; j < start.columns; ++j)
      for (int i = 0; i < start.rows; ++i) data[place(i, j)] = narrow<T>(start(i, j));
  }
  Stored(const Stored&) = delete;
  ~Stored() { cudaFree(data); }

  int place(int i, int j) const { return first + i * row_step + j * column_step; }

  bool holds(const Model& expected, double tolerance = 0) const {
    OK(cudaDeviceSynchronize());
    std::vector<Number> all(size, padding);
    for (int j = 0; j < start.columns; ++j)
      for (int i = 0; i < start.rows; ++i) all[place(i, j)] = widen(narrow<T>(expected(i, j)));
    for (int i = 0; i < size; ++i)
      if (!(abs(widen(data[i]) - all[i]) <= tolerance * (1 + abs(all[i])))) return false;
    return true;
  }

  Model start;
  int row_step, column_step, first, size;
  T* data;
};

template <class T>
struct Matrix : Stored<T> {
  explicit Matrix(const Model& start, int alignment = 1)
      : Stored<T>(start, 1, (start.rows + between(1, 3)) * alignment) {}
  Matrix(int rows, int columns) : Matrix(random_model<T>(rows, columns)) {}

  int ld = this->column_step;
};

template <class T>
struct Vector : Stored<T> {
  Vector(int size, int step)
      : Stored<T>(random_model<T>(size, 1), step, 0, step < 0 ? (1 - size) * step : 0) {}
  explicit Vector(int size) : Vector(size, between(1, 2) * (between(0, 1) ? 1 : -1)) {}

  int step = this->row_step;
};
