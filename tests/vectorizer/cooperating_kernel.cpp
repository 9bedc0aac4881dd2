#include "cooperating_kernel.h"

#include <fmt/format.h>

#include <random>

namespace lanewise::test {
namespace {

// A kernel is a few phases, in each of which every thread mixes something into its `v`. A phase may
// be repeated, with `r` counting from 0. It has `s`, `flag` and `g` to itself: shared words, shared
// flags and global words, all zero at first.
//
//   #  a number from 1 to 4             $M  a way to mix two numbers, as a function
//   $W the warp's number, spelled in one of several ways, some of which hide that it is one
//   $F a flag's value, read in one of several ways      $P  a pause, or nothing
//   $S a condition that holds for some threads          $B  a barrier that a warp may reach in
//   parts
struct Phase {
  std::string_view code;
  int least_warps = 0;  // if not 0, they must be whole
  // NVIDIA's assembler may make the lanes that leave a loop wait for those that stay in it, even
  // in code from NVRTC.
  bool works_on_gpu = true;
};

// clang-format off
constexpr Phase phases[]{
    // Roles, which meet at barriers in different loops.
    {R"(const int n = # + one;
        if ($W % 2) for (int i = 0; i < n; ++i) { s[i % 2 * T + t] = v = $M(v, i); $B; }
        else for (int i = 0; i < n; ++i) { $B; if (t + 32 < T) v = $M(v, s[i % 2 * T + t + 32]); })", 2},
    {R"(if ($S) { s[t] = v; $B; $B; v += s[T + (t + #) % T]; }
        else { $B; s[T + t] = v; $B; v = $M(v, s[(t + #) % T]); })"},
    // Every thread passes as many barriers, but leaves the first loop at its own time.
    {R"(const int n = in[$W] % 4;
        for (int i = 0; i < n; ++i) { s[i % 2 * T + t] = v; $B; v = $M(v, s[i % 2 * T + (t + 1) % T]); }
        for (int i = n; i < 4; ++i) { s[i % 2 * T + t] = ~v; $B; v += s[i % 2 * T + T - 1 - t]; }
        v += __shfl_xor_sync(lanes, v, #);)", 1},
    {R"(const int n = in[t % 256] % 4 * (one + # % 2) % 4;
        for (int i = 0; i < n; ++i) { s[i % 2 * T + t] = v; $B; v = $M(v, s[i % 2 * T + (t + 1) % T]); }
        for (int i = n; i < 4; ++i) { s[i % 2 * T + t] = ~v; $B; v += s[i % 2 * T + T - 1 - t]; }
        v += __shfl_xor_sync(lanes, v, #);)", 1, false},
    {R"(for (int i = t; i < # * T * one; i += T) v += __syncthreads_count(v >> i % 7 & 1);)"},
    // Named barriers.
    {R"(const int n = # + one, pair = $W / 2;
        if (pair < T / 64) for (int i = 0; i < n; ++i) {
          if ($W % 2) { if (i) named_sync(5 + pair, 64); s[t] = v = $M(v, i); named_arrive(1 + pair, 64); }
          else { named_sync(1 + pair, 64); v = $M(v, s[t + 63 - 2 * l]); if (i + 1 < n) named_arrive(5 + pair, 64); }
        })", 2},
    {R"(if ($W < 2) { s[t] = v; v += named_count(9, 64, v & #); v = $M(v, s[63 - t]); })", 2},
    // A ring buffer from the last warp to the first.
    {R"(const unsigned n = 3 + #, start = r * n;
        if ($W == T / 32 - 1) for (unsigned i = start; i < start + n; ++i) {
          if (l == 0 || # > 2) while (i - $F(flag + 1) >= 2) $P;
          __syncwarp(); s[i % 2 * 32 + l] = v = $M(v, i); __threadfence_block(); __syncwarp();
          if (l == 31) flag[0] = i + 1;
        } else if ($W == 0) for (unsigned i = start; i < start + n; ++i) {
          while ($F(flag) <= i) $P;
          __threadfence_block(); v = $M(v, s[i % 2 * 32 + 31 - l]); __syncwarp();
          if (l == 0) flag[1] = i + 1;
        })", 2},
    {R"(if (t == 0) mbarrier_init(s, T - 32); __syncthreads();
        if ($W != 0) { s[T + t] = v; mbarrier_arrive(s); }
        else { while (!mbarrier_test(s)) $P; v = $M(v, s[2 * T - 1 - t]); })", 2},
    // Locks and a semaphore.
    {R"(if ($S) { while (atomicCAS((unsigned*)flag, 0, 1)) $P; __threadfence_block();
          flag[1] += v; __threadfence_block(); atomicExch((unsigned*)flag, 0); }
        __syncthreads(); v = $M(v, flag[1]);)"},
    {R"(for (int i = t % 2; i < #; ++i) if ($S) {
          unsigned* lock = g + 2 * (v % 3);
          while (atomicExch(lock, 1)) $P; __threadfence();
          *(volatile unsigned*)(lock + 1) += v; __threadfence(); atomicExch(lock, 0); v = $M(v, i); })"},
    {R"(for (bool done = !($S); !done;) if (atomicCAS(g, 0, 1) == 0) {
          __threadfence(); *(volatile unsigned*)(g + 1) ^= v; __threadfence(); atomicExch(g, 0); done = true; })"},
    {R"(if (t % 16 == #) { while (atomicAdd((int*)flag, 1) >= 2) { atomicSub((int*)flag, 1); __nanosleep(20 * t); }
          atomicAdd(g, v); atomicSub((int*)flag, 1); })"},
    // Lanes that wait for lanes, of other warps or their own.
    {R"(const int from = t + 31 + #;
        if (from < T) { while ($F(flag + from) <= r) $P; __threadfence_block(); v = $M(v, shaky(s)[from]); }
        shaky(s)[t] = v; __threadfence_block(); flag[t] = r + 1;)"},
    {R"(const int from = t + # * (# > 2 ? 1 : 9);
        if (from < T) { while ($F(flag + from) <= r) $P; __threadfence_block(); v = $M(v, shaky(s)[from]); }
        shaky(s)[t] = v; __threadfence_block(); flag[t] = r + 1;)", 0, false},
    {R"(for (int j = max(0, t - #); j < t;) if ($F(flag + j) > r) { __threadfence_block(); v += shaky(s)[j++]; }
        shaky(s)[t] = v; __threadfence_block(); flag[t] = r + 1;
        v = $M(v, __ballot_sync(lanes, v & 1));)", 0, false},
    // Blocks that wait for blocks, earlier or later.
    {R"(const int from = b + (# > 2 ? 1 : -1); volatile unsigned* own = g + 16 * r;
        if (t == 0) { if (from >= 0 && from < gridDim.x) { while (!$F(own + from)) $P; __threadfence(); v += own[8 + from]; }
          own[8 + b] = v; __threadfence(); own[b] = 1; }
        if (t < 32) v = $M(v, __shfl_sync(lanes, v, 0));)"},
    {R"(atomicAdd(g + 1 + r, v); __threadfence(); __syncthreads();
        if (t == T - 1) { atomicAdd(g, 1); while ($F(g) < (r + 1) * gridDim.x) $P; }
        __syncthreads(); v = $M(v, shaky(g)[1 + r]);)"},
    {R"(if (t == 0) atomicAdd(g, 1);
        do { __syncthreads(); if (t == 0) s[0] = $F(g); __syncthreads(); } while (s[0] < (r + 1) * gridDim.x);)"},
    // Warp operations whose lanes come by different ways.
    {R"(const int n = 4 * one;
        for (int j = 0; j < n; ++j) if (in[t % 256] % 4 == j) { v = $M(v, __reduce_add_sync(lanes, v + j)); v += __shfl_sync(lanes, v, 0); })"},
    {R"(if ($S) v += __shfl_xor_sync(lanes, v, #); else v = $M(v, __shfl_xor_sync(lanes, ~v, #));
        v ^= __ballot_sync(lanes, v & 2);)", 1},
    {R"(const unsigned group = 0xffu << (l & 24);
        for (int j = in[t / 8] % 4; j < 4 * one; ++j) v = $M(v, __shfl_down_sync(group, v, #, 8));
        v += __shfl_up_sync(group, v, 1, 8);)", 1},
    {R"(while (__any_sync(lanes, v % 64 > 40 + #)) v = v % 64 > 40 ? v - 7 : v;)"},
    // Warps in step.
    {R"(s[t] = v; __syncthreads();
        for (int gap = 16 * one; gap > 0; gap /= 2) if (l < gap) s[t] = $M(s[t], s[t + gap]);
        __syncthreads(); v += s[t - l];)", 1},
    {R"(s[t] = v; __syncthreads();
        for (int gap = one; gap < 32; gap *= 2) if (l >= gap) s[t] += s[t - gap];
        __syncthreads(); v = s[t];)"},
    // Loops that only look like waits, and recursion.
    {R"(for (unsigned key = v % 50 + 1, slot = key * 7 % T;; slot = (slot + 1) % (T + 64)) {
          const unsigned old = atomicCAS((unsigned*)flag + slot, 0, key);
          if (old == 0) atomicAdd(g, key);
          if (old == 0 || old == key) break; })"},
    {R"(for (unsigned i; (i = atomicAdd((unsigned*)flag + r, 1)) < 40 * T;) atomicAdd(g + i % 4, $M(i, b));)"},
    {R"(unsigned trail[4] = {v, 1u * one, 3}; v = descend(v, in[t % 256] % 3 + #, trail) + trail[v % 4];)"},
};
// clang-format on

constexpr std::string_view prologue = R"(
__device__ unsigned mix0(unsigned a, unsigned b) { return a * 31 + b; }
__device__ unsigned mix1(unsigned a, unsigned b) { return (a << 3 | a >> 29) ^ b; }
__device__ unsigned mix2(unsigned a, unsigned b) { for (unsigned i = b % 3; i; --i) a += a >> 5; return a - b; }
__device__ volatile unsigned* shaky(unsigned* p) { return p; }
__device__ unsigned read0(volatile unsigned* p) { return *p; }
__device__ unsigned read1(volatile unsigned* p) { return atomicAdd((unsigned*)p, 0); }
__device__ unsigned read2(volatile unsigned* p) {
  unsigned v; asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(v) : "l"(p) : "memory"); return v; }
__device__ void any_sync() { asm volatile("barrier.sync 0;" ::: "memory"); }
__device__ void named_sync(int id, int n) { asm volatile("bar.sync %0, %1;" :: "r"(id), "r"(n) : "memory"); }
__device__ void named_arrive(int id, int n) { asm volatile("bar.arrive %0, %1;" :: "r"(id), "r"(n) : "memory"); }
__device__ unsigned named_count(int id, int n, unsigned vote) {
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; bar.red.popc.u32 %0, %1, %2, p; }"
               : "+r"(vote) : "r"(id), "r"(n) : "memory"); return vote; }
__device__ unsigned place(void* p) { return __cvta_generic_to_shared(p); }
__device__ void mbarrier_init(void* p, int n) { asm volatile("mbarrier.init.shared.b64 [%0], %1;" :: "r"(place(p)), "r"(n) : "memory"); }
__device__ void mbarrier_arrive(void* p) {
  asm volatile("{ .reg .b64 token; mbarrier.arrive.shared.b64 token, [%0]; }" :: "r"(place(p)) : "memory"); }
__device__ unsigned mbarrier_test(void* p) {
  unsigned done; asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                              : "=r"(done) : "r"(place(p)) : "memory"); return done; }
__device__ unsigned descend(unsigned v, int depth, unsigned* trail) {
  if (depth == 0 || v % 11 == 0) return v + threadIdx.x;
  unsigned own[4] = {v, v >> 1, trail[1]};
  trail[v % 4] += depth;
  return descend(mix0(v, depth), depth - 1, own) ^ (v & 4 ? descend(own[v % 3], depth - 1, trail) : own[0]);
}
__global__ void k(const unsigned* in, unsigned* out, unsigned* sync, int one) {
  const int t = threadIdx.y * blockDim.x + threadIdx.x, l = t % 32, b = blockIdx.x;
  const unsigned lanes = T % 32 == 0 || t < T / 32 * 32 ? ~0u : (1u << T % 32) - 1;
  __shared__ __align__(8) unsigned words[PHASES][2 * T + 2], flags[PHASES][T + 64];
  for (int i = t; i < PHASES * (2 * T + 2); i += T) words[i / (2 * T + 2)][i % (2 * T + 2)] = 0;
  for (int i = t; i < PHASES * (T + 64); i += T) flags[i / (T + 64)][i % (T + 64)] = 0;
  unsigned v = in[(t + 7 * b) % 256];
)";

class Generator {
 public:
  Generator(std::uint64_t seed, bool for_gpu) : random_(seed), for_gpu_(for_gpu) {}

  CooperatingKernel run() {
    const Dim3 block =
        pick<Dim3>({32, 64, 64, 96, 128, 256, {32, 3}, {16, 8}, {8, 8}, 20, 70, {12, 9}});
    const int count = 1 + static_cast<int>(random_() % 3);
    std::string source =
        fmt::format("#define T {}\n#define PHASES {}{}", block.volume(), count, prologue);
    for (int index = 0; index < count; ++index) {
      source += fmt::format(
          "  for (int r = 0; r < {}; ++r) {{\n    __syncthreads();\n"
          "    unsigned *s = words[{}], *g = sync + 64 * {};\n    volatile unsigned* flag = "
          "flags[{}];\n"
          "        {}\n  }}\n",
          pick<std::string_view>({"1", "1", "2", "1 + one"}), index, index, index,
          expand(phase_for(block.volume())));
    }
    source += "  out[b * T + t] = v;\n}\n";
    return {1 + static_cast<int>(random_() % 6), block, source};
  }

 private:
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  std::string_view phase_for(std::int64_t threads) {
    for (;;) {
      const Phase& phase = phases[random_() % std::size(phases)];
      if (for_gpu_ && !phase.works_on_gpu) continue;
      if (phase.least_warps == 0 || (threads % 32 == 0 && threads / 32 >= phase.least_warps))
        return phase.code;
    }
  }

  std::string_view spell(char symbol) {
    using Choices = std::initializer_list<std::string_view>;
    if (symbol == 'M') return pick(Choices{"mix0", "mix1", "mix2"});
    if (symbol == 'F') return pick(Choices{"read0", "read0", "read1", "read2"});
    if (symbol == 'P') return pick(Choices{"{}", "__nanosleep(20)", "__threadfence()"});
    if (symbol == 'B') return "any_sync()";
    if (symbol == 'W')
      return pick(Choices{"(t / 32)", "(t / 32)", "(t * one / 32)", "(t / (32 * one))"});
    return pick(
        Choices{"t == 0", "l == 0", "t < 32", "t % 3 == 1", "in[t % 256] & 4", "t < 40 * one"});
  }

  std::string expand(std::string_view code) {
    std::string text;
    for (std::size_t i = 0; i < code.size(); ++i) {
      if (code[i] == '$') {
        text += spell(code[++i]);
      } else {
        text += code[i] == '#' ? static_cast<char>('1' + random_() % 4) : code[i];
      }
    }
    return text;
  }

  std::mt19937_64 random_;
  bool for_gpu_;
};

}  // namespace

CooperatingKernel make_cooperating_kernel(std::uint64_t seed, bool for_gpu) {
  return Generator(seed, for_gpu).run();
}

}  // namespace lanewise::test
