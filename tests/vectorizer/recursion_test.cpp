// Recursive and virtual calls, which the vector engine makes with a mask.

#include "support/device_test.h"

namespace lanewise {
namespace {

class Recursion : public test::DeviceTest {
 protected:
  // Every thread compares with the same function on the host.
  static void expect(const char* source, const std::function<int(int)>& expected) {
    const Program program = compile(source);
    for (const char* plan : {"", "lanes=1", "lanes=4", "lanes=32"}) {
      const Buffer<int> out = device().zeros<int>(70);
      program.kernel("k").with(plan).launch({.block = 70}, out);
      const std::vector<int> found = out.download();
      for (int t = 0; t < 70; ++t) ASSERT_EQ(found[t], expected(t)) << plan << ", thread " << t;
    }
  }
};
LANEWISE_ON_EVERY_DEVICE(Recursion);

TEST_P(Recursion, LanesGoToDifferentDepths) {
  const std::function<int(int)> fib = [&](int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); };
  expect(R"(
      __device__ int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2) + 1 / (n - 1) - (n == 2); }
      __global__ void k(int* out) { if (threadIdx.x != 5) out[threadIdx.x] = fib(threadIdx.x % 9); })",
         [&](int t) { return t == 5 ? 0 : fib(t % 9); });
}

TEST_P(Recursion, StructsPassByValueAndByReference) {
  expect(R"(
      struct Pair { int a, b; };
      __device__ Pair turn(Pair p, const Pair& step, Pair& total, int depth) {
        if (depth == 0) return p;
        p.a += step.a;
        total.b += p.a;
        const Pair inner = turn(p, step, total, depth - 1);
        total.a += p.a + threadIdx.x;
        return {inner.b, inner.a};
      }
      __global__ void k(int* out) {
        const int t = threadIdx.x;
        Pair total{}, start{t, 100};
        const Pair last = turn(start, {2, 0}, total, t % 4);
        out[t] = last.a + 3 * total.a + 7 * total.b + start.a;
      })",
         [](int t) {
           const int depth = t % 4;
           const int sum = depth * t + depth * (depth + 1);
           return (depth % 2 ? 100 : t + 2 * depth) + 3 * (sum + depth * t) + 7 * sum + t;
         });
}

TEST_P(Recursion, TwoReferencesMayBeOneObject) {
  expect(R"(
      __device__ int twice(int& to, const int& from, int depth) {
        if (depth == 0) return from;
        to += from;
        return twice(to, from, depth - 1) ^ twice(to, from, 0) ^ from;
      }
      __global__ void k(int* out) { int v = threadIdx.x; out[threadIdx.x] = twice(v, v, threadIdx.x % 3) + v; })",
         [](int t) { return 2 * (t << t % 3); });
}

TEST_P(Recursion, AContainerCallsItsOwnVirtualMethod) {
  expect(R"(
      struct Node { __device__ virtual int at(int x) const = 0; };
      struct Line : Node { __device__ int at(int x) const override { return 2 * x; } };
      struct Sum : Node {
        const Node *a, *b;
        __device__ Sum(const Node* a, const Node* b) : a(a), b(b) {}
        __device__ int at(int x) const override { return a->at(x) + b->at(x + 1); }
      };
      __global__ void k(int* out) {
        const Line line;
        const Sum inner(&line, &line), outer(&inner, &line);
        const Node* nodes[] = {&line, &inner, &outer};
        out[threadIdx.x] = nodes[threadIdx.x % 3]->at(threadIdx.x);
      })",
         [](int t) { return 2 * t + t % 3 * (2 * t + 2); });
}

}  // namespace
}  // namespace lanewise
