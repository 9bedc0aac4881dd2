#pragma once

#include <cstdio>
#include <cstdlib>

inline int checks = 0;

inline void check(bool holds, const char* text, int line) {
  ++checks;
  if (holds) return;
  printf("line %d: %s (%s)\n", line, text, cudaGetErrorName(cudaGetLastError()));
  exit(1);
}

#define CHECK(...) check((__VA_ARGS__), #__VA_ARGS__, __LINE__)
#define OK(...) CHECK((__VA_ARGS__) == cudaSuccess)
#define FAILS(error, ...) CHECK((__VA_ARGS__) == (error) && cudaGetLastError() == (error))

inline int report() { return printf("%d checks hold\n", checks) < 0; }

template <class T>
T* managed(size_t count) {
  T* values = nullptr;
  OK(cudaMallocManaged(&values, count * sizeof(T)));
  for (size_t i = 0; i < count; ++i) values[i] = {};
  return values;
}
