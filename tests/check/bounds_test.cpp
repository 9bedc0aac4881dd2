#include "check/check_test.h"

namespace lanewise {
namespace {

using CheckedBounds = test::CheckTest;

TEST_F(CheckedBounds, ReportNamesKernelLineBlockThreadBufferAndOffset) {
  EXPECT_EQ(check(R"(
    __global__ void k(int* a, int* b) {
      b[blockIdx.x * blockDim.x + threadIdx.x] = 1;
    })",
                  {.grid = 3, .block = 100}),
            "kernel 'k' has 1 bug\n"
            "source.cu:3: out-of-bounds write of 4 bytes\n"
            "  by block (2, 0, 0), thread (56, 0, 0)\n"
            "  at offset 1024 (element 256) of buffer 'b', which has 1024 bytes of global memory");
}

TEST_F(CheckedBounds, AnAccessThatLandsInAnotherBufferIsStoppedAndTheDeviceLivesOn) {
  const Kernel k = checked("__global__ void k(int* a, long i) { a[i] = -1; }");
  const Buffer<int> a = counting(), victim = counting();
  k.launch({}, a, victim.data() + 7 - a.data());
  EXPECT_THAT(report(), says("out-of-bounds write", "buffer 'a'"));
  EXPECT_EQ(victim.download()[7], 7);
  k.launch({}, a, 7);
  EXPECT_EQ(a.download()[7], -1);
}

TEST_F(CheckedBounds, EveryKindOfMemoryHasBounds) {
  const auto run = [](const std::string& statements) {
    return check(R"(
      __device__ int counts[8];
      __constant__ int weights[8];
      __device__ int depth(const int* p, int n) { return n ? depth(p + 1, n - 1) + depth(p, 0) : *p; }
      __global__ void k(int* a, int* b) {
        __shared__ int tile[8], next[8];
        extern __shared__ int dynamic[];
        int own[8] = {}, i = a[8];
        next[0] = 0;
      )" + statements +
                     "}",
                 {.shared_bytes = 32});
  };
  EXPECT_THAT(run("b[0] = a[7 - i];"), says(":10: out-of-bounds read", "offset -4", "'a'"));
  EXPECT_THAT(run("atomicAdd(b + 32 * i, 1);"), says(":10: out-of-bounds atomic update", "'b'"));
  EXPECT_THAT(run("tile[i] = 1;"), says(":10: out-of-bounds", "offset 32", "variable 'tile'"));
  EXPECT_THAT(run("tile[8] = 1;"), says(":10: out-of-bounds", "32 bytes of shared"));
  EXPECT_THAT(run("dynamic[i] = 1;"), says(":10: out-of-bounds", "dynamic shared memory"));
  EXPECT_THAT(run("b[0] = own[i];"), says(":10: out-of-bounds read", "32 bytes of local"));
  EXPECT_THAT(run("own[8] = 1;"), says(":10: out-of-bounds write", "offset 32", "local"));
  EXPECT_THAT(run("int n = 8; b[0] = own[n];"), says(":10: out-of-bounds read", "local"));
  EXPECT_THAT(run("counts[i] = 1;"), says(":10: out-of-bounds", "variable 'counts'"));
  EXPECT_THAT(run("b[0] = weights[i];"), says(":10: out-of-bounds", "variable 'weights'"));
  EXPECT_THAT(run("memcpy(b + 250, a, 4 * i);"), says(":10: out-of-bounds write of 32 bytes"));
  EXPECT_THAT(run("(i > 3 ? tile : b)[i] = 1;"), says(":10: out-of-bounds", "'tile'"));
  EXPECT_THAT(run("b[0] = depth(a + 248, i);"), says(":4: out-of-bounds read", "'a'"));
  EXPECT_THAT(run("int* p = new int[8]; p[i] = 1;"), says(":10: out-of-bounds", "malloc or new"));
  EXPECT_THAT(run("int* p = new int; delete p; *b = *p;"), says(":10: out-", "in no buffer"));
  EXPECT_THAT(run("free(b);"), says(":10: invalid free"));
  EXPECT_THAT(run("(i > 3 ? nullptr : b)[2] = 1;"), says(":10: out-", "8 from a null pointer"));
  EXPECT_THAT(run("tile[i - 1] = dynamic[i - 1] = counts[i - 1] = own[i - 1] + weights[i - 1];"
                  "b[255] = depth(own, i - 1); if (i > 8) own[9] = 1; memcpy(b + 256, a, i - 8);"),
              is_clean());
}

TEST_F(CheckedBounds, EveryKindOfMemoryNeedsAlignment) {
  const auto run = [](const std::string& statement) {
    return check(R"(
      __global__ void k(int* a, int* b) {
        __shared__ int tile[16];
        int own[16] = {}, one = a[1];
      )" + statement +
                     "}",
                 {});
  };
  EXPECT_THAT(run("*(int4*)b = *(int4*)(a + one);"),
              says(":5: misaligned read of 16 bytes", "offset 4 of buffer 'a'", "multiple of 16"));
  EXPECT_THAT(run("*(int*)((char*)tile + 2 * one) = 1;"), says(":5: misaligned write", "shared"));
  EXPECT_THAT(run("*b = *(int*)((char*)own + one);"), says(":5: misaligned read", "local"));
  EXPECT_THAT(run("*b = *(int*)((char*)own + 1);"), says(":5: misaligned read", "local"));
  EXPECT_THAT(run("(int2&)tile[one] = {};"), says(":5: misaligned write", "multiple of 8"));
  EXPECT_THAT(run("(int4&)own[4 * one] = {}; *(int4*)&tile[4] = *(int4*)own;"), is_clean());
  EXPECT_THAT(run("memcpy((char*)b + 1, (char*)a + 2, 16); *(int2*)(b + 8) = *(int2*)(a + 2);"),
              is_clean());
}

TEST_F(CheckedBounds, PointersInStructsAndBuffersKeepTheirBounds) {
  const Kernel k = checked(R"(
    struct View { int* data; int size; };
    __global__ void k(View view, int** table, int i, int j) { view.data[i] = table[0][j]; })");
  const Device device = Device::cpu();
  const Buffer<int> own = counting(4), far = counting(8);
  const Buffer<int*> table = device.upload(std::vector{far.data()});
  const auto run = [&](int i, int j) {
    k.launch({}, Argument::fields({{"data", own}, {"size", 4}}), table, i, j);
    return report();
  };
  EXPECT_THAT(run(3, 7), is_clean());
  EXPECT_THAT(run(4, 7), says("write", "buffer 'view.data'"));
  EXPECT_THAT(run(3, 8), says("read", "offset 32", "has 32 bytes"));
}

TEST_F(CheckedBounds, ViewsHaveBoundsAndRawAddressesHaveNone) {
  const Kernel k = checked("__global__ void k(int* p, int i) { p[i] = 1; }");
  std::vector<int> host(16);
  k.launch({}, Argument::address(host.data()), 15);
  EXPECT_THAT(report(), is_clean());
  k.launch({}, Device::cpu().view(host.data(), 8), 8);
  EXPECT_THAT(report(), says("out-of-bounds", "has 32 bytes"));
  const Argument::Borrowed borrowed{std::as_writable_bytes(std::span(host).first(4))};
  k.launch({}, borrowed, 4);
  EXPECT_THAT(report(), says("out-of-bounds", "has 16 bytes"));
  EXPECT_EQ(std::ranges::count(host, 1), 1);
}

TEST_F(CheckedBounds, GraphsAndTheirScratchAreChecked) {
  const Kernel k = checked("__global__ void k(int* to, int* from) { to[threadIdx.x] = *from; }");
  Graph graph(Device::cpu());
  const Buffer<int> first = graph.scratch<int>(8), second = graph.scratch<int>(8);
  graph.label(first, "first");
  graph.fill(first, 0);
  graph.fill(second, 0);
  graph.launch(k, {.block = 9}, first, second);
  graph.launch(k, {.block = 8}, counting(), first);
  graph.compile().run();
  EXPECT_THAT(report(), says("thread (8, 0, 0)", "has 32 bytes"));
}

TEST_F(CheckedBounds, ChildrenAreChecked) {
  EXPECT_THAT(check(R"(
    __global__ void child(int* p) { p[threadIdx.x] = 1; }
    __global__ void k(int* a, int* b) { child<<<1, 8>>>(b + 250); })",
                    {}),
              says("kernel 'child'", ":2: out-of-bounds", "thread (6, 0, 0)", "buffer 'b'"));
}

TEST_F(CheckedBounds, AGpuRefusesToCheck) {
  EXPECT_THAT([] { Device::absent_cuda(90).compile("", {.check = true}); },
              test::throws<UsageError>("only on the CPU"));
}

}  // namespace
}  // namespace lanewise
