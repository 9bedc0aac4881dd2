// What must not fuse, and the reason that is given.

#include "fusion_test.h"

namespace lanewise::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::SizeIs;

class FusionRefusals : public FusionTest {};
LANEWISE_ON_CPU_AND_GPU(FusionRefusals);

constexpr const char* shift = R"(#line 40
    __global__ void shift(int* out, const int* in, int n) { out[I] = in[I] - in[(I + 1) % n]; })";

TEST_P(FusionRefusals, AResultThatIsKeptIsNotRecomputed) {
  load(shift);
  const auto kept = data();
  launch("affine", each, kept, data(), n);
  launch("shift", each, data(), kept, n);
  EXPECT_THAT(fuse(), SizeIs(2));
  EXPECT_THAT(refusal(), AllOf(HasSubstr(":40: it reads what another thread writes"),
                               HasSubstr("needed in memory")));
}

TEST_P(FusionRefusals, AProducerWhoseInputChangesIsNotRecomputed) {
  load(shift);
  const auto t = scratch(), x = data();
  launch("affine", each, t, x, n);
  launch("shift", each, x, t, n);
  EXPECT_THAT(fuse(), SizeIs(2));
  EXPECT_THAT(refusal(), HasSubstr("input changes"));
}

TEST_P(FusionRefusals, AnExpensiveProducerIsNotRecomputedForAWideStencil) {
  load(R"(
      __global__ void mix(int* out, const int* in) {
        unsigned x = in[I];
        for (int round = 0; round < 40; ++round) x = (x ^ x >> 7) * 2654435761u;
        out[I] = x;
      }
      __global__ void window(int* out, const int* in, int n) {
        int sum = 0;
        for (int k = -20; k <= 20; ++k) sum ^= in[min(max(I + k, 0), n - 1)];
        out[I] = sum;
      })");
  const auto t = scratch(8 * n);
  launch("mix", {8 * n / 128, 128}, t, data(8 * n));
  launch("window", {8 * n / 128, 128}, data(8 * n), t, 8 * n);
  EXPECT_THAT(fuse(), SizeIs(2));
  EXPECT_THAT(refusal(), HasSubstr("cost more than it saves"));
}

TEST_P(FusionRefusals, AStepHoldsOnlyTwoSearches) {
  load(R"(
      __global__ void count_paths(int* x, int length) {
        signed char path[18];
        int found = 0, depth = 1;
        path[0] = x[I] & 3;
        path[1] = -1;
        while (depth > 0) {
          if (++path[depth] == length) { --depth; continue; }
          bool is_new = true;
          for (int i = 0; i < depth; ++i) is_new &= path[i] != path[depth];
          if (!is_new) continue;
          if (depth + 1 == length) ++found;
          else path[++depth] = -1;
        }
        x[I] = x[I] / 2 + found;
      })");
  const auto x = data();
  for (int i = 0; i < 16; ++i) launch("count_paths", each, x, 4);
  EXPECT_THAT(fuse(), SizeIs(8));
  EXPECT_THAT(refusal(), HasSubstr("too many nested loops"));
}

TEST_P(FusionRefusals, IndicesThatWrapAreNotTakenForElements) {
  load(R"(
      __global__ void wrapped(int* out, const int* in) { out[I] = in[(unsigned char)I]; })");
  const auto kept = data();
  launch("affine", each, kept, data(), n);
  launch("wrapped", each, data(), kept);
  EXPECT_THAT(fuse(), SizeIs(2));
}

TEST_P(FusionRefusals, ThreadsThatReturnBeforeABarrierDoNotMeetAnother) {
  load(R"(#line 50
      __global__ void mirror(int* x, int live) {
        __shared__ int tile[128];
        if (threadIdx.x >= live) return;
        tile[threadIdx.x] = x[I];
        __syncthreads();
        x[I] = tile[live - 1 - threadIdx.x];
      })");
  const auto x = data();
  launch("mirror", each, x, 70);
  launch("mirror", each, x, 100);
  EXPECT_THAT(fuse(), SizeIs(2));
  EXPECT_THAT(refusal(), HasSubstr(":52: some threads return before a barrier"));
}

TEST_P(FusionRefusals, NorDoThoseThatReturnOnAUniformTestWhichOnlySomeReach) {
  load(R"(#line 50
      __global__ void mirror(int* x, int live) {
        __shared__ int tile[128];
        tile[threadIdx.x] = x[I];
        if (threadIdx.x >= 100) {
          x[I] += 1;
          if (live <= 100) return;
        }
        __syncthreads();
        x[I] = tile[threadIdx.x % live / 2];
      })");
  const auto x = data();
  launch("mirror", each, x, 70);
  launch("mirror", each, x, 100);
  EXPECT_THAT(fuse(), SizeIs(2));
  EXPECT_THAT(refusal(), HasSubstr(":55: some threads return before a barrier"));
}

TEST_P(FusionRefusals, LongChainsOfQuotientsAndTestsEndAsUnknowns) {
  load(R"(
      #define FOUR(text) text text text text
      __global__ void scramble(int* out, const int* in) {
        unsigned x = I, y = I / 3;
        bool a = x < 5000, b = x > 2, c;
        FOUR(FOUR(FOUR(x = (x + y) / 2; y = (x + y + 3) / 2; c = a && b; a = c || !b; b = a && !c;)))
        if (a) out[I] = in[x];
      })");
  const auto kept = data();
  launch("affine", each, kept, data(), n);
  launch("scramble", each, data(), kept);
  EXPECT_THAT(fuse(), SizeIs(2));
}

TEST_P(FusionRefusals, AKernelThatWaitsIsLeftAlone) {
  load(R"(#line 70
      __global__ void in_turn(int* x, volatile int* turn) {
        while (*turn != blockIdx.x) {}
        x[blockIdx.x] += 1;
        *turn = blockIdx.x + 1;
      })");
  const auto x = data(), turn = data(1);
  graph->fill(turn, 0);
  launch("in_turn", {4, 1}, x, turn);
  EXPECT_THAT(fuse(), SizeIs(2));
  EXPECT_THAT(refusal(), HasSubstr(":71: in_turn is never fused: it may wait for other blocks"));
}

TEST_P(FusionRefusals, AKernelThatPrintsIsLeftAlone) {
  load(R"(#line 60
      __global__ void check(int* x) { if (++x[I] == -1) printf("wrapped\n"); })");
  const auto x = data();
  launch("affine", each, x, x, n);
  launch("check", each, x);
  EXPECT_THAT(fuse(), SizeIs(2));
  EXPECT_THAT(refusal(), HasSubstr(":60: check is never fused: it calls printf"));
}

TEST_P(FusionRefusals, ProgramsThatTreatDenormalsDifferentlyStayApart) {
  const char* halve =
      "__global__ void halve(int* x) { x[I] = __float_as_int(__int_as_float(x[I]) * 0.5f); }";
  load(halve);
  const auto x = data();
  launch("halve", each, x);
  load(halve, {.flags = {"--ftz=true"}});
  launch("halve", each, x);
  EXPECT_THAT(fuse(), SizeIs(2));
  EXPECT_THAT(refusal(), HasSubstr("denormal"));
}

}  // namespace
}  // namespace lanewise::test
