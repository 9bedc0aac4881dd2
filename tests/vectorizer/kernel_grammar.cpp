// No production may race or have undefined behaviour. A thread writes only its own places, apart
// from atomics whose order does not matter, and no float is ever infinite or NaN when it is kept.

#include "kernel_grammar.h"

#include <cstdint>
#include <map>

namespace lanewise::test {

constexpr std::string_view kernel_prologue = R"(
struct Table { int steps[4]; float scale; };
struct Record { unsigned a; unsigned short b, c; unsigned d; };
__constant__ unsigned primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};
template <class T> __device__ unsigned within(const T* p, int i) { return i >= 0 && i < 2048 ? p[i] : 7; }
template <class T> __device__ T tame(T x) { return fmin(fmax(x, T(-1e6)), T(1e6)); }
template <class T> __device__ T divide(T a, T b) { return b == 0 || b == -1 ? a : a / b + a % b; }
__device__ unsigned sum(uint4 v) { return v.x + v.y * 3 + v.w; }
__device__ unsigned sum(uint3 v) { return v.x + v.y * 3 + v.z * 5; }
__device__ unsigned sum(uchar4 v) { return v.x + v.y * 3 + v.z * 5 + v.w; }
__device__ unsigned sum(Record r) { return r.a + r.b * 3 + r.c * 5 + r.d; }
__device__ unsigned pair(const unsigned* p, int i) { return p[i] * 5 + p[i + 2]; }
__device__ int mirrored(int i, int n) { if (i < 0) i = -i - 1; else if (i >= n) i = 2 * n - 1 - i; return i; }
__device__ unsigned twice(unsigned x) { return x * 2; }
__device__ __noinline__ unsigned mix(unsigned x) { return x % 3 ? x ^ x >> 9 : x + 1; }
__device__ unsigned majority(unsigned a, unsigned b, unsigned c) {
#ifdef __CUDACC__
  asm("lop3.b32 %0, %0, %1, %2, 0xe8;" : "+r"(a) : "r"(b), "r"(c));
  return a;
#else
  return (a & b) | (a & c) | (b & c);
#endif
}
template <class T, class Real> __device__ T saturated(Real x) {
#ifdef __CUDACC__
  return (T)x;
#else
  return x <= std::numeric_limits<T>::min() ? std::numeric_limits<T>::min()
       : x >= std::numeric_limits<T>::max() ? std::numeric_limits<T>::max() : (T)x;
#endif
}
template <class A, class B> __device__ void exchange(A& a, B& b) { A old = a; a = b; b = old; }
__device__ unsigned walk(const unsigned* p, int i, int n) {
  unsigned total = 0;
  for (int j = 0; j < n; ++j) total = total * 3 + p[i + j];
  return total;
}
#ifdef WITH_MATH
#define MATH(call) tame(call)
#else
#define MATH(call) 0.5f
#endif
__global__ void k(const unsigned* in, const unsigned char* bytes, unsigned* out, unsigned short* halves,
                  unsigned* totals, unsigned long long* counts, float* weights, int n, int width, Table table) {
  __shared__ unsigned tile[1024], nearby[1024], mine[1024];
  extern __shared__ unsigned char marks[];
  const unsigned* mid = in + (1 << 19);
  int threads = blockDim.x * blockDim.y * blockDim.z, total = threads * gridDim.x * gridDim.y;
  int t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  int i = (blockIdx.y * gridDim.x + blockIdx.x) * threads + t;
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  int across = (threadIdx.z * gridDim.x * blockDim.x + x) * gridDim.y * blockDim.y + y;
  unsigned present = threads - t / 32 * 32 >= 32 ? ~0u : (1u << threads % 32) - 1;
  unsigned v0 = in[i + n], v1 = v0 >> 7, v2 = i, own[8] = {1, 2};
  unsigned long long w = 1;
  float f = 1;
  double d = 2;
  Record records[2] = {};
  mine[t] = v1;
)";

constexpr std::string_view kernel_epilogue = R"(
  w = w * 7 + __double_as_longlong(d);
  out[8 * total + i] = v0 + v1 * 3 + v2 * 5 + __float_as_uint(f) + w + (w >> 32) + own[1] + sum(records[1]) + mine[t];
}
)";

namespace {

constexpr std::size_t all = SIZE_MAX;

// clang-format off
const std::map<char, Rule>& grammar() {
  static const std::map<char, Rule> rules = {
      // A small uniform int.
      {'U', {6, {
          "#", "n", "width", "(int)blockIdx.x", "32", "16",
          "($U + $U)", "($U - #)", "(int)(in[#] % 50)", "table.steps[# % 4]"}}},
      // A small int index.
      {'I', {8, {
          "i", "i", "x", "y", "t", "\\", "(t % 32)", "(t / 32)",
          "($I + $U)", "($I - #)", "($U - $I)", "($I * 2)", "($I + $I)",
          "(y * width + x)", "(x * 24 + y)", "across",
          "($I / width)", "($I % width)", "($I / 32)", "($I % 64)", "($I >> #)",
          "($I & 255)", "($I & (width - 1))", "($I ^ 64)", "($I | #)", "($I ^ ($U & 63))",
          "(2 * $I - (t & ((1 << ($U & 7)) - 1)))",
          "min($I, $U)", "max($I, 0)", "($C ? $I : $I)", "($I < 0 ? 0 : $I)", "abs($I)",
          "mirrored($I, $U)", "(($I + table.steps[blockIdx.x & 3]) % width)",
          "(int)(v0 % 100)", "(int)((unsigned)$I / 96u % 999u)",
          "(int)(unsigned char)$I", "(int)(short)($I + 32700)", "table.steps[$I & 3]"}}},
      {'C', {4, {
          "(i < n)", "(v1 & 1)", "(t == #)", "(x < width)",
          "($I < $U)", "($I >= $U)", "($I > $I)", "($I <= $U)", "($I == $U)", "($U > $U)",
          "((unsigned)$I < (unsigned)$U)", "((size_t)$I < (size_t)$U)",
          "($I + 2147483600u > 2147483647u)", "((int)($I + 2147483600u) > $U)",
          "(($I + y) % 2 == $U % 3)", "((x ^ y ^ $U) & 1)",
          "($E % 3 == 0)", "($Q < $Q)", "(f > $F)", "(d <= $D)",
          "($C && $C)", "($C || $C)", "(!$C != !$C)", "!$C"}}},
      // Any unsigned value.
      {'E', {5, {
          "v0", "v1", "v2", "#u", "(unsigned)i",
          "(unsigned)$I", "($E + $E)", "($E * $E)", "($E ^ $E)", "($E >> #)", "($E << $E % 32)",
          "($E / ($E | 1))", "($E % (#u + 1))", "(unsigned)divide<int>($E, $I)", "($C ? $E : $E)",
          "(unsigned)(signed char)$E", "(unsigned)((short)$E >> #)", "(unsigned)($Q >> 20)",
          "__popc($E) + 0u", "__clz($E) + 0u", "__umulhi($E, $E)", "__byte_perm($E, v1, $E & 0x7777)",
          "majority($E, $E, $E)", "majority($V, $V, $V)", "($C ? twice : mix)($E)",
          "__float_as_uint($F)", "saturated<unsigned>($F * 9000)", "(unsigned)saturated<int>($D * 9000)",
          // Loads, in each pattern that has a vector form of its own.
          "mid[$I]", "mid[$I]", "mid[$U]", "mid[-$I]", "($C ? mid[$I] : 3u)", "($C ? mid : mid + 7)[$I]",
          "within(in, $I)", "within(bytes, $I)", "in[min(max($I, 0), 2047)]",
          "in[(unsigned)$I % 2048]", "in[$E % 2048]", "(unsigned)bytes[$I & 2047]",
          "(unsigned)((const short*)mid)[$I]", "mid[$I * 4 + 1]", "pair(mid, $I * 3)",
          "sum(((const uint4*)mid)[$I])", "sum(((const uint3*)mid)[$I])",
          "sum(((const uchar4*)mid)[$I])", "sum(((const Record*)mid)[$I])",
          "mid[(x + $U) / 2]", "(unsigned)((const short*)mid)[y * width + ($I >> 2)]",
          "walk(mid, $I, $U & 31)", "walk(mid, i * 20, 20)", "walk(mid, x * width, width & 15)",
          "mid[i / width * 300 % 9000 + i % width]", "mid[i / 96 + i % 96 * 2]",
          "(x > 0 ? mid[i - 1] : 0) + (y > 0 ? mid[i - width] : 0)",
          "(v2 == 0x9e3779b1 ? in[n + (1 << 29)] : 1)",
          "primes[$E % 8]", "own[$E % 8]", "own[\\ & 7]", "sum(records[$E % 2])",
          "sum($C ? ((const uint4*)in)[$E % 500] : uint4{})", "sum($C ? records[0] : records[1])"}}},
      // Any unsigned long long.
      {'Q', {2, {
          "w", "(unsigned long long)v0",
          "($Q * $Q + #)", "($Q >> $E % 64)", "($Q / ($E | 1))", "($C ? $Q : $Q)",
          "(unsigned long long)($I * 3000000000ll >> 7)", "((unsigned long long)(unsigned)$I << #)",
          "(unsigned long long)divide<long long>($Q, $I)", "__umul64hi($Q, w)",
          "(unsigned long long)(long long)$D", "((const unsigned long long*)mid)[$I]"}}},
      {'F', {2, {
          "f", "#.5f",
          "(float)$I", "(float)($E % 1000)", "tame((float)$Q)", "(float)$D", "table.scale",
          "tame($F + $F)", "tame($F * $F - f)", "($F * 0.25f)", "($F / (fabsf($F) + 1))",
          "sqrtf(fabsf($F))", "floorf($F * 0.3f)", "rintf($F / 2)", "($C ? $F : -$F)",
          "tame(__half2float(__hmul(__float2half($F / 64), __float2half(0.3f))))",
          "MATH(expf($F / 99))", "MATH(sinf($F))", "MATH(powf(fabsf($F), 0.3f))"}}},
      {'D', {2, {
          "d", "#.1",
          "(double)$F", "(double)$I", "tame($D * $D + d)", "($D / 3)", "sqrt(fabs($D))",
          "($C ? $D : $D)", "(double)MATH(log(fabs($D) + 1))"}}},
      {'V', {all, {"v0", "v1", "v2"}}},
      // A place in memory that only this thread uses.
      {'M', {all, {
          "out[total * (# % 4) + i]", "out[i]", "out[4 * total + 4 * i + # % 4]", "out[9 * total + across]",
          "((unsigned long long*)(out + 4 * total))[2 * i]", "((unsigned long long*)(out + 18 * total))[i]",
          "halves[total + i]", "halves[total - 1 - i]", "((unsigned char*)(out + 16 * total))[3 * i + # % 3]",
          "((unsigned char*)(out + 17 * total))[i]", "mine[t]", "own[$E % 8]"}}},
      // Reads such a place and overwrites it, in some threads.
      {'O', {all, {
          "{ auto& @ = $M; unsigned @v = $E; if ($C) { @v = @; @ = $E; } $V += @v; }",
          "{ auto& @ = $M; if ($C) { $V = @; @ = #; } }",
          "{ auto& @ = $M; if ($C) { @ += $E; } else { $V = @; @ = $E; } }",
          "{ auto& @ = $M; unsigned @v = $C ? @ : #; $M = $E; $V ^= @v + @; }",
          "if ($C) exchange($M, $V);", "if ($C) exchange($M, $M);", "if ($C) exchange($M, w);",
          "{ auto& @a = $M; auto& @b = $M; if (@a > @b) exchange(@a, @b); }"}}},
      // A statement that any subset of the threads may run.
      {'S', {5, {
          "$V = $E;", "$V += $E;", "$V ^= $E;", "$T",
          "$O", "$O", "$O", "$T", "$T", "$T", "$T", "$T", "$T", "$S $S", "$S $S $S",
          "if ($C) { $S }", "if ($C) { $S }", "if ($C) { $S } else { $S }", "if ($C) { $S } else { $S }",
          "for (int @ = 0; @ < (int)($E % 5); ++@) {` $L }",
          "for (int @ = $I % 700; @ < $U % 900; @ += 256) {` $L }",
          "for (int @ = t; @ < n; @ += threads) {` $L }",
          "for (int @ = i; @ < 2000; @ += gridDim.x * threads) {` v1 += in[@]; $S }",
          "for (int @ = i; @ < 3 * total - n % total; @ += total) {` out[13 * total + @] += $E; }",
          "for (int @ = -1; @ <= 1; ++@) {` $L }",
          "for (int @ = 0; @ < 8; ++@) {` own[@] += $E; $L }",
          "for (int @ = 0; @ < width % 7; ++@) {` $L }",
          "{ int @ = 0; for (; @ < 6 && $C; ++@) {` $L } $V += mid[@]; }",
          "{ int @ = 0; do {` $L } while (++@ < 4 && $C); $V += @; }",
          "switch ($E % 5) { case 0: $S case 2: $S break; case 3: $S break; default: $S }",
          "{ if ($C) goto @; $S if ($C) { $S @:; $S } }",
          "{ int @n = 0; if ($C) goto @b; @a:; $S @b:; $S if (++@n < 3 && $C) goto @a; }"}}},
      // One that holds no other.
      {'T', {all, {
          "f = $F;", "d = $D;", "w = w * 31 + $Q;", "*($C ? &v0 : &v1) += $E;",
          "own[$E % 8] = $E;", "records[$E % 2].c += $E;", "records[$E % 2] = ((const Record*)mid)[i];",
          "out[total * (# % 4) + i] += $E;", "out[total * (# % 4) + i] = $E;",
          "halves[total + i] = $E;", "halves[total - 1 - i] = $E;",
          "((uint4*)(out + 4 * total))[i] = make_uint4(v0, $E, v2, t);",
          "out[4 * total + 4 * i + 2] ^= $E;",
          "{ uint4& @ = ((uint4*)(out + 4 * total))[i]; @.x += mid[3 * i]; @.y ^= mid[3 * i + 1]; @.w += @.x; }",
          "{ uint3& @ = ((uint3*)(out + 10 * total))[i]; @.z += v0; @.x = $E; @.y -= @.z; }",
          "{ Record @ = ((const Record*)mid)[i]; records[1] = $C ? @ : $C ? records[0] : records[1]; }",
          "((uint2*)(out + 4 * total))[2 * i + 1] = make_uint2($E, v1);",
          "out[9 * total + across] = $E;", "((uint3*)(out + 10 * total))[i] = make_uint3($E, v1, $E);",
          "((unsigned char*)(out + 16 * total))[3 * i + # % 3] = $E;",
          "atomicAdd(&totals[$E % 8], $E);", "atomicSub(&totals[8 + # % 8], $E);",
          "atomicMax(&totals[16 + $E % 4], $E);", "atomicMin((int*)&totals[20], $I);",
          "atomicOr(&totals[21], 1u << $E % 32);", "atomicXor(&totals[22], mix(atomicAdd(&totals[23], 1)));",
          "atomicAdd(&counts[$E % 9000], $Q);", "atomicAdd(&counts[$U & 7], $Q);",
          "atomicAdd(&weights[$I & 63], (float)($E % 2));",
          "$V += atomicAdd(&out[i], $E);", "$V ^= atomicCAS(&out[total + i], 0u, $E);"}}},
      // A loop's body.
      {'L', {1, {
          "$S",
          "$S $S", "$S if ($C) break; $S", "if ($C) continue; $S", "if ($C) { $S break; } $L",
          "$S if ($C) { $S continue; } $L", "$S $Z"}}},
      // A statement that all threads which have not returned run together.
      {'B', {1, {
          "$S",
          "$S", "$B $B", "$B $B", "$X", "$X",
          "tile[t] = $E; $Y $V += tile[(unsigned)$I % threads]; $Y",
          "tile[t] = $E; $Y $V += tile[(threadIdx.z * blockDim.x + threadIdx.x) * blockDim.y + threadIdx.y]; $Y",
          "marks[t] = $E; $Y $V += marks[threads - 1 - t]; $Y",
          "if ($C) tile[t] += $E; $Y if (t >= #) $V ^= tile[max(t - 9, 0)]; $Y",
          "atomicAdd(&tile[$E % threads], $E); $Y $V += tile[t]; $Y",
          "{ int @ = t ^ ($U & 63); if (@ < threads && $C) tile[@] = $E; } $Y $V += tile[t]; $Y",
          "if ($C) atomicMax(&tile[0], $E); $Y $V += tile[0]; $Y",
          "for (int @ = 64; @ > 0; @ /= 2) { if (t < @ && t + @ < threads) tile[t] += tile[t + @]; $Y } $V += tile[0]; $Y",
          "for (int @ = 1; @ < threads; @ *= 4) { v2 += t >= @ ? tile[t - @] : 0; $Y tile[t] = v2; $Y }",
          "$V += __syncthreads_count($C);", "if (__syncthreads_and($C)) { $B }",
          "if ($U > $U) { $B } else { $B }",
          "for (int @ = 0; @ < width % 4; ++@) {` $B $B }",
          "for (int @ = t; @ < 3 * threads; @ += threads) {` $B }",
          "for (int @ = 0; __syncthreads_or(@ < 3 && $C); ++@) {` $B }"}}},
      {'Y', {all, {"__syncthreads();"}}},
      // `$X` is one of the next three throughout a kernel, since warp operations need every lane.
      // `$Z` is the first where `$X` is, and otherwise `$T`.
      {'R', {all, {"if ($C && $C) { out[8 * total + i] = $E; return; }"}}},
      // For blocks whose last warp may be partial.
      {'P', {all, {
          "$V += __ballot_sync(present, $C);", "$V += __any_sync(present, $C);",
          "$V ^= __shfl_sync(present, $E, 0);", "$V += __shfl_up_sync(present, $E, #);",
          "$V += __reduce_min_sync(present, $E);", "$V += __match_any_sync(present, $E % 4);"}}},
      // For whole warps.
      {'W', {13, {
          "$V += __shfl_xor_sync(~0u, $E, # + 1);", "$V ^= __shfl_sync(~0u, $E, $I & 31);",
          "$V += __shfl_up_sync(~0u, $E, #, 8);", "$V += __shfl_down_sync(~0u, $E, $U & 31, 16);",
          "w += __shfl_sync(~0u, $Q, #, 4);", "d = __shfl_down_sync(~0u, $D, 1);",
          "for (int @ = 16; @ > 0; @ /= 2) { f = tame(f + __shfl_xor_sync(~0u, f, @)); }",
          "$V += __reduce_add_sync(~0u, $E); $V += __all_sync(~0u, $C);", "$P",
          "{ bool @ = $C; unsigned @m = __ballot_sync(~0u, @); if (@) $V += __reduce_max_sync(@m, v2); }",
          "{ bool @ = $C; unsigned @m = __ballot_sync(~0u, @); if (@) $V += __shfl_sync(@m, v1, __ffs(@m) - 1); }",
          "if (t % 32 < 16) { $V += __shfl_xor_sync(0xffff, $E, #); }",
          "nearby[t] = $E; __syncwarp(); $V += nearby[t ^ #]; __syncwarp();",
          "if (t / 32 % 2) { $W }", "if (__any_sync(~0u, $C)) { $W $S } else { $W }",
          "for (int @ = 0; __any_sync(~0u, @ < (int)($E % 4)); ++@) {` $S $W }",
          "for (int @ = 0; @ < t / 32 % 3; ++@) {` $W }"}}},
  };
  return rules;
}
// clang-format on

}  // namespace

const Rule& rule_for(char symbol) { return grammar().at(symbol); }

}  // namespace lanewise::test
