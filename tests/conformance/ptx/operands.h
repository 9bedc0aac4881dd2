// What the cases in this folder share: operands, and a column of results for each thread.
#pragma once

constexpr int threads = 64;

__device__ inline unsigned scramble(unsigned x) {
  x = (x + 1) * 0x9e3779b1u;
  x = (x ^ x >> 15) * 0x85ebca6bu;
  return x ^ x >> 13;
}

// The first 36 threads get every pair of the edge values as their operands 0 and 1.
__device__ inline unsigned operand(int which, const unsigned (&edges)[6]) {
  const unsigned t = threadIdx.x;
  if (t < 36 && which < 2) return edges[which == 0 ? t % 6 : t / 6];
  return scramble(t * 8 + which);
}

__device__ inline unsigned integer(int which) {
  return operand(which, {0, 1, 33, 0x7fffffff, 0x80000000, 0xffffffff});
}

// Zeros, a denormal, 2.5, infinity and NaN; then numbers from 1/128 to 512 of either sign.
__device__ inline float real(int which) {
  const unsigned bits =
      operand(which, {0, 0x80000000, 0x00012345, 0x40200000, 0xff800000, 0x7fffffff});
  return __uint_as_float(threadIdx.x < 36 && which < 2 ? bits : (bits & 0x87ffffff) + 0x3c000000);
}

struct Results {
  unsigned* next;

  __device__ explicit Results(unsigned* out) : next(out + threadIdx.x) {}
  __device__ void add(unsigned bits) { *next = bits, next += threads; }
  __device__ void add(unsigned short bits) { add(unsigned(bits)); }
  __device__ void add(unsigned long long bits) { add(unsigned(bits)), add(unsigned(bits >> 32)); }
  __device__ void add(float x) { add(x != x ? ~0u : __float_as_uint(x)); }
  __device__ void add(double x) {
    add(x != x ? ~0ull : (unsigned long long)__double_as_longlong(x));
  }
};

// Adds what `text` leaves in %0, a variable of the type with that constraint.
#define RUN(T, constraint, text, ...)                 \
  {                                                   \
    T result;                                         \
    asm(text : "=" constraint(result) : __VA_ARGS__); \
    results.add(result);                              \
  }
#define SHORT(...) RUN(unsigned short, "h", __VA_ARGS__)
#define WORD(...) RUN(unsigned, "r", __VA_ARGS__)
#define LONG(...) RUN(unsigned long long, "l", __VA_ARGS__)
#define FLOAT(...) RUN(float, "f", __VA_ARGS__)
#define DOUBLE(...) RUN(double, "d", __VA_ARGS__)
