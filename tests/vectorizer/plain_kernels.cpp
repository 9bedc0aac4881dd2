#include "plain_kernels.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <stdexcept>

namespace lanewise::test {
namespace {

// As much of CUDA as the grammar uses, written from the programming guide. Blocks run one after
// another, and each thread is a coroutine that runs until it must wait.
constexpr std::string_view cuda_in_plain_cpp = R"(
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>
#include <limits>

#define __global__
#define __device__
#define __constant__
#define __noinline__
#define __shared__ thread_local

struct uchar4 { unsigned char x, y, z, w; };
struct uint2 { unsigned x, y; };
struct uint3 { unsigned x, y, z; };
struct uint4 { unsigned x, y, z, w; };
#define make_uint2(...) (uint2{__VA_ARGS__})
#define make_uint3(...) (uint3{__VA_ARGS__})
#define make_uint4(...) (uint4{__VA_ARGS__})
using u64 = unsigned long long;

template <class T> T min(T a, T b) { return a < b ? a : b; }
template <class T> T max(T a, T b) { return a > b ? a : b; }
#define fmin min
#define fmax max
#define fabs __builtin_fabs
#define fabsf __builtin_fabsf
#define sqrt __builtin_sqrt
#define sqrtf __builtin_sqrtf
#define floorf __builtin_floorf
#define rintf __builtin_rintf
#define __popc __builtin_popcount
#define __ffs __builtin_ffs
#define __float_as_uint(x) __builtin_bit_cast(unsigned, x)
#define __double_as_longlong(x) __builtin_bit_cast(long long, x)
#define __float2half(x) _Float16(x)
#define __half2float(x) float(x)
#define __hmul(a, b) _Float16(float(a) * float(b))
static int __clz(unsigned x) { return x ? __builtin_clz(x) : 32; }
static unsigned __umulhi(unsigned a, unsigned b) { return u64(a) * b >> 32; }
static u64 __umul64hi(u64 a, u64 b) { return (unsigned __int128)a * b >> 64; }
static unsigned __byte_perm(unsigned a, unsigned b, unsigned choice) {
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= ((u64(b) << 32 | a) >> 8 * (choice >> 4 * i & 7) & 255) << 8 * i;
  return result;
}

#define ATOMIC(name, value) \
  template <class T> T name(T* p, decltype(+*p) x) { const T old = *p; *p = value; return old; }
ATOMIC(atomicAdd, old + x) ATOMIC(atomicSub, old - x) ATOMIC(atomicOr, old | x)
ATOMIC(atomicXor, old ^ x) ATOMIC(atomicMin, min(old, x)) ATOMIC(atomicMax, max(old, x))
static unsigned atomicCAS(unsigned* p, unsigned expected, unsigned x) {
  const unsigned old = *p;
  if (old == expected) *p = x;
  return old;
}

static uint3 threadIdx, blockIdx, blockDim, gridDim;
static struct Thread {
  enum { ready, at_barrier, in_warp_operation, ended } state;
  unsigned mask;
  u64 offered, received[32];
  ucontext_t context;
} threads[1024];
static char stacks[1024][32 << 10];
static ucontext_t scheduler;
static int current, voters, votes;
static void wait_as(decltype(Thread::state) state, u64 offered, unsigned mask = 0) {
  Thread& self = threads[current];
  self.state = state, self.offered = offered, self.mask = mask;
  swapcontext(&self.context, &scheduler);
}

static int __syncthreads_count(bool vote) { wait_as(Thread::at_barrier, vote); return votes; }
static int __syncthreads_and(bool vote) { return __syncthreads_count(vote) == voters; }
static int __syncthreads_or(bool vote) { return __syncthreads_count(vote) != 0; }
static void __syncthreads() { __syncthreads_count(false); }

// Returns what each lane of the mask has offered.
static const u64* meet(unsigned mask, u64 value) {
  wait_as(Thread::in_warp_operation, value, mask);
  return threads[current].received;
}
#define FOLD(name, first, step) \
  static unsigned name(unsigned mask, unsigned mine) { \
    const u64* all = meet(mask, mine); \
    unsigned result = first; \
    for (int lane = 0; lane < 32; ++lane) { \
      if (const unsigned theirs = all[lane]; mask >> lane & 1) result = step; \
    } \
    return result; \
  }
FOLD(__ballot_sync, 0, result | unsigned(theirs != 0) << lane)
FOLD(__match_any_sync, 0, result | unsigned(theirs == mine) << lane)
FOLD(__any_sync, 0, result || theirs) FOLD(__all_sync, 1, result && theirs)
FOLD(__reduce_add_sync, 0, result + theirs)
FOLD(__reduce_min_sync, ~0u, min(result, theirs)) FOLD(__reduce_max_sync, 0, max(result, theirs))
static void __syncwarp() { meet(~0u, 0); }
#define SHUFFLE(name, source) \
  template <class T> T name(unsigned mask, T value, int n, int width = 32) { \
    const int lane = current % 32, first = lane - lane % width; \
    u64 bits = 0; \
    __builtin_memcpy(&bits, &value, sizeof value); \
    __builtin_memcpy(&value, meet(mask, bits) + (source), sizeof value); \
    return value; \
  }
SHUFFLE(__shfl_sync, first + n % width)
SHUFFLE(__shfl_up_sync, lane - n < first ? lane : lane - n)
SHUFFLE(__shfl_down_sync, lane + n >= first + width ? lane : lane + n)
SHUFFLE(__shfl_xor_sync, lane ^ n)

static void finish_warp_operation(Thread* warp, unsigned mask) {
  u64 offers[32] = {};
  for (int lane = 0; lane < 32; ++lane) {
    if (!(mask >> lane & 1)) continue;
    if (warp[lane].state != Thread::in_warp_operation || warp[lane].mask != mask) return;
    offers[lane] = warp[lane].offered;
  }
  for (int lane = 0; lane < 32; ++lane) {
    if (!(mask >> lane & 1)) continue;
    __builtin_memcpy(warp[lane].received, offers, sizeof offers);
    warp[lane].state = Thread::ready;
  }
}

// False if no thread was ready.
static bool run_ready_threads(int count) {
  bool has_run = false;
  for (current = 0; current < count; ++current) {
    Thread& thread = threads[current];
    if (thread.state != Thread::ready) continue;
    has_run = true;
    threadIdx = {current % blockDim.x, current / blockDim.x % blockDim.y, current / blockDim.x / blockDim.y};
    thread.state = Thread::ended;
    swapcontext(&scheduler, &thread.context);
    if (thread.state == Thread::in_warp_operation) finish_warp_operation(&threads[current & ~31], thread.mask);
  }
  return has_run;
}

static void run_block(void (*body)()) {
  const int count = blockDim.x * blockDim.y * blockDim.z;
  for (int i = 0; i < count; ++i) {
    ucontext_t& context = threads[i].context;
    getcontext(&context);
    context.uc_stack = {stacks[i], 0, sizeof stacks[i]};
    context.uc_link = &scheduler;
    makecontext(&context, body, 0);
    threads[i].state = Thread::ready;
  }
  do {
    while (run_ready_threads(count)) {}
    voters = votes = 0;
    for (int i = 0; i < count; ++i) {
      if (threads[i].state == Thread::in_warp_operation) puts("a warp never meets"), abort();
      if (threads[i].state != Thread::at_barrier) continue;
      ++voters, votes += threads[i].offered;
      threads[i].state = Thread::ready;
    }
  } while (voters != 0);
}

static void* const* arguments;
struct Argument {
  int index;
  template <class T> operator T*() const { return (T*)arguments[index]; }
};
static void run_grid(void (*body)(), uint3 grid, uint3 block, void* const* given) {
  gridDim = grid, blockDim = block, arguments = given;
  for (unsigned y = 0; y < grid.y; ++y) {
    for (unsigned x = 0; x < grid.x; ++x) blockIdx = {x, y, 0}, run_block(body);
  }
}
#define CALL(n, width) k(Argument{0}, Argument{1}, Argument{2}, Argument{3}, Argument{4}, \
                         Argument{5}, Argument{6}, n, width, *(Table*)arguments[7])
)";

std::string entry_name(const RandomKernel& kernel) { return fmt::format("run{}", kernel.seed); }

std::string with_entry(const RandomKernel& kernel) {
  return fmt::format(
      "namespace kernel{} {{ thread_local unsigned char marks[1024]; {}"
      "extern \"C\" void {}(void* const* given) {{"
      "  run_grid([] {{ CALL({}, {}); }}, {{{}, {}, 1}}, {{{}, {}, {}}}, given);"
      "}} }}\n",
      kernel.seed, kernel.definitions(), entry_name(kernel), kernel.n, kernel.width, kernel.grid.x,
      kernel.grid.y, kernel.block.x, kernel.block.y, kernel.block.z);
}

}  // namespace

PlainKernels::PlainKernels(std::span<const RandomKernel> kernels) {
  std::string source(cuda_in_plain_cpp);
  for (const RandomKernel& kernel : kernels) source += with_entry(kernel);

  const std::string file =
      fmt::format("{}lanewise-plain-{}-{}.so", testing::TempDir(), getpid(), kernels[0].seed);
  const std::string command = fmt::format(
      "g++ -std=c++20 -O0 -w -Wno-narrowing -fwrapv -fno-strict-aliasing -ffp-contract=off -shared "
      "-fPIC -pipe -x c++ - -o '{}'",
      file);
  FILE* compiler = popen(command.c_str(), "w");  // NOLINT(bugprone-command-processor)
  std::fputs(source.c_str(), compiler);
  if (pclose(compiler) != 0) throw std::runtime_error("g++ did not build the kernels");
  void* handle = dlopen(file.c_str(), RTLD_NOW);
  std::filesystem::remove(file);
  if (!handle) throw std::runtime_error(dlerror());
  library_ = {handle, dlclose};
}

KernelOutputs PlainKernels::run(const RandomKernel& kernel) const {
  const KernelInputs& inputs = KernelInputs::get();
  KernelOutputs outputs(kernel);
  const std::array<const void*, 8> arguments{
      inputs.in.data(),      inputs.bytes.data(),   outputs.out.data(),     outputs.halves.data(),
      outputs.totals.data(), outputs.counts.data(), outputs.weights.data(), &inputs.table};
  using Entry = void (*)(const void* const*);
  reinterpret_cast<Entry>(dlsym(library_.get(), entry_name(kernel).c_str()))(arguments.data());
  return outputs;
}

}  // namespace lanewise::test
