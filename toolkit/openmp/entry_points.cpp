// Clang compiles OpenMP to calls of LLVM's run-time library, but the rest of a program, which GCC
// compiles, uses libgomp. Two libraries would disagree about threads and teams, so this does LLVM's
// calls with libgomp's. A construct that needs another call is a link error.

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdarg>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <type_traits>
#include <utility>

extern "C" {
using Count = unsigned long long;
int omp_get_thread_num();
int omp_get_num_threads();
void GOMP_parallel(void (*)(void*), void*, unsigned threads, unsigned flags);
void GOMP_parallel_start(void (*)(void*), void*, unsigned threads);
void GOMP_parallel_end();
void GOMP_barrier();
void GOMP_critical_name_start(void**);
void GOMP_critical_name_end(void**);
bool GOMP_single_start();
bool GOMP_loop_ull_start(bool up, Count start, Count end, Count step, long schedule, Count chunk,
                         Count* first, Count* last, std::uintptr_t* reductions, void** memory);
bool GOMP_loop_ull_ordered_start(bool up, Count start, Count end, Count step, long schedule,
                                 Count chunk, Count* first, Count* last, std::uintptr_t* reductions,
                                 void** memory);
bool GOMP_loop_ull_runtime_next(Count* first, Count* last);
bool GOMP_loop_ull_ordered_runtime_next(Count* first, Count* last);
void GOMP_loop_end_nowait();
void GOMP_ordered_start();
void GOMP_ordered_end();
void GOMP_task(void (*)(void*), void* data, void (*copy)(void*, void*), long bytes, long alignment,
               bool is_deferred, unsigned flags, void** dependences, int priority, void* detach);
void GOMP_taskwait();
void GOMP_taskyield();
void GOMP_taskgroup_start();
void GOMP_taskgroup_end();
}

namespace {

using Place = const void*;  // in the source

constexpr std::size_t most_shared_variables = 256;

struct Region {
  void* body;
  int count;
  std::array<void*, most_shared_variables> variables;
};

template <std::size_t>
using Address = void*;

// The caller removes arguments, so a body may be passed more of them than it takes.
template <std::size_t... indices>
void call_body(const Region& region, std::index_sequence<indices...>) {
  int thread = 0;
  reinterpret_cast<void (*)(int*, int*, Address<indices>...)>(region.body)(
      &thread, &thread, region.variables[indices]...);
}

void run_region(void* data) {
  const auto& region = *static_cast<const Region*>(data);
  constexpr int usual = 16;
  if (region.count <= usual) return call_body(region, std::make_index_sequence<usual>());
  call_body(region, std::make_index_sequence<most_shared_variables>());
}

thread_local unsigned next_team_size = 0;

// LLVM's numbers, and the bits that it may add to them.
enum Schedule { static_chunked = 33, dynamic = 35, guided = 36, runtime = 37, simd_chunked = 45 };
constexpr int ordered_offset = 32;
constexpr int modifiers = 3 << 29;

// Clang has made each loop count up by 1, to `high` inclusive.
template <class Index>
void share_statically(int schedule, int* is_last, Index* low, Index* high,
                      std::make_signed_t<Index>* stride, std::make_signed_t<Index> chunk) {
  const Count thread = omp_get_thread_num();
  const Count threads = omp_get_num_threads();
  const Count count = *high < *low ? 0 : static_cast<Count>(*high - *low) + 1;
  schedule &= ~modifiers;
  if (schedule == static_chunked || schedule == simd_chunked) {
    const Count size = std::clamp<Count>(chunk, 1, std::max<Count>(count, 1));
    const Count chunks = (count + size - 1) / size;
    *is_last = thread == (chunks - 1) % threads;
    *stride = size * std::min(threads, chunks);
    *low = thread < chunks ? *low + thread * size : *high + 1;
    if (thread < chunks) *high = *low + size - 1;
    return;
  }
  const Count size = count / threads + (thread < count % threads);
  *is_last = thread + 1 == std::min(count, threads);
  *stride = count;
  *low += thread * (count / threads) + std::min(thread, count % threads);
  *high = *low + size - 1;
}

// The loop that a thread is taking chunks of. An inner one belongs to a nested team.
struct Loop {
  Loop* outer;
  Count low, count;
  bool is_ordered;
  bool has_chunk = false;
  bool has_started = false;
  Count first = 0, last = 0;
};
thread_local Loop* innermost = nullptr;

template <class Index>
void start_loop(int schedule, Index low, Index high, std::make_signed_t<Index> chunk) {
  schedule &= ~modifiers;
  const bool is_ordered = schedule > 2 * ordered_offset;
  if (is_ordered) schedule -= ordered_offset;
  const Count count = high < low ? 0 : static_cast<Count>(high - low) + 1;
  Loop& loop = *(innermost = new Loop{innermost, static_cast<Count>(low), count, is_ordered});
  const long gnu = schedule == runtime ? 0 : schedule == dynamic ? 2 : schedule == guided ? 3 : 1;
  const bool has_size = gnu > 1 || schedule == static_chunked;
  loop.has_chunk = (is_ordered ? GOMP_loop_ull_ordered_start : GOMP_loop_ull_start)(
      true, 0, count, 1, gnu, has_size ? std::max<Count>(chunk, 1) : 0, &loop.first, &loop.last,
      nullptr, nullptr);
}

template <class Index>
int take_chunk(int* is_last, Index* low, Index* high, std::make_signed_t<Index>* stride) {
  Loop& loop = *innermost;
  if (std::exchange(loop.has_started, true)) {
    loop.has_chunk = (loop.is_ordered ? GOMP_loop_ull_ordered_runtime_next
                                      : GOMP_loop_ull_runtime_next)(&loop.first, &loop.last);
  }
  if (!loop.has_chunk) {
    GOMP_loop_end_nowait();
    delete std::exchange(innermost, loop.outer);
    return 0;
  }
  *low = loop.low + loop.first;
  *high = loop.low + loop.last - 1;
  *is_last = loop.last == loop.count;
  *stride = 1;
  return 1;
}

// The start of what Clang lays out for a task. Its private variables follow.
struct Task {
  void* shared;
  int (*run)(int, Task*);
  int part;
  int (*destroy)(int, Task*);
};

void end_task(Task* task) {
  if (task->destroy) task->destroy(0, task);
  std::free(task);
}

}  // namespace

extern "C" {

int __kmpc_global_thread_num(Place) { return 0; }
void __kmpc_push_num_threads(Place, int, int threads) { next_team_size = threads; }
void __kmpc_push_proc_bind(Place, int, int) {}

void __kmpc_fork_call(Place, int count, void* body, ...) {  // NOLINT(cert-dcl50-cpp)
  if (std::cmp_greater(count, most_shared_variables)) std::abort();
  Region region{body, count};
  va_list variables;
  va_start(variables, body);
  std::generate_n(region.variables.begin(), count, [&] { return va_arg(variables, void*); });
  va_end(variables);
  GOMP_parallel(run_region, &region, std::exchange(next_team_size, 0), 0);
}

void __kmpc_serialized_parallel(Place, int) {
  next_team_size = 0;
  GOMP_parallel_start([](void*) {}, nullptr, 1);
}
void __kmpc_end_serialized_parallel(Place, int) { GOMP_parallel_end(); }

#define LANEWISE_LOOPS(suffix, Index)                                                              \
  void __kmpc_for_static_init_##suffix(Place, int, int schedule, int* is_last, Index* low,         \
                                       Index* high, std::make_signed_t<Index>* stride,             \
                                       std::make_signed_t<Index>,                                  \
                                       std::make_signed_t<Index> chunk) {                          \
    share_statically(schedule, is_last, low, high, stride, chunk);                                 \
  }                                                                                                \
  void __kmpc_dispatch_init_##suffix(Place, int, int schedule, Index low, Index high,              \
                                     std::make_signed_t<Index>, std::make_signed_t<Index> chunk) { \
    start_loop(schedule, low, high, chunk);                                                        \
  }                                                                                                \
  int __kmpc_dispatch_next_##suffix(Place, int, int* is_last, Index* low, Index* high,             \
                                    std::make_signed_t<Index>* stride) {                           \
    return take_chunk(is_last, low, high, stride);                                                 \
  }                                                                                                \
  void __kmpc_dispatch_fini_##suffix(Place, int) {}
LANEWISE_LOOPS(4, std::int32_t)
LANEWISE_LOOPS(4u, std::uint32_t)
LANEWISE_LOOPS(8, std::int64_t)
LANEWISE_LOOPS(8u, std::uint64_t)
void __kmpc_for_static_fini(Place, int) {}
void __kmpc_dispatch_deinit(Place, int) {}
void __kmpc_ordered(Place, int) { GOMP_ordered_start(); }
void __kmpc_end_ordered(Place, int) { GOMP_ordered_end(); }

void __kmpc_barrier(Place, int) { GOMP_barrier(); }
void __kmpc_flush(Place) { std::atomic_thread_fence(std::memory_order_seq_cst); }
void __kmpc_critical(Place, int, void** lock) { GOMP_critical_name_start(lock); }
void __kmpc_end_critical(Place, int, void** lock) { GOMP_critical_name_end(lock); }
int __kmpc_master(Place, int) { return omp_get_thread_num() == 0; }
void __kmpc_end_master(Place, int) {}
int __kmpc_masked(Place, int, int thread) { return omp_get_thread_num() == thread; }
void __kmpc_end_masked(Place, int) {}
int __kmpc_single(Place, int) { return GOMP_single_start(); }
void __kmpc_end_single(Place, int) {}

// 1 asks each thread to add its own part, which it does under the lock.
int __kmpc_reduce_nowait(Place, int, int, std::size_t, void*, void*, void** lock) {
  GOMP_critical_name_start(lock);
  return 1;
}
void __kmpc_end_reduce_nowait(Place, int, void** lock) { GOMP_critical_name_end(lock); }
int __kmpc_reduce(Place, int, int, std::size_t, void*, void*, void** lock) {
  GOMP_critical_name_start(lock);
  return 1;
}
void __kmpc_end_reduce(Place, int, void** lock) {
  GOMP_critical_name_end(lock);
  GOMP_barrier();
}

Task* __kmpc_omp_task_alloc(Place, int, int, std::size_t bytes, std::size_t shared_bytes,
                            int (*run)(int, Task*)) {
  constexpr std::size_t line = 64;
  const auto in_lines = [](std::size_t size) { return (size + line - 1) / line * line; };
  auto* memory =
      static_cast<char*>(std::aligned_alloc(line, in_lines(bytes) + in_lines(shared_bytes)));
  if (!memory) std::abort();
  return new (memory) Task{memory + in_lines(bytes), run};
}
int __kmpc_omp_task(Place, int, Task* task) {
  const auto run = [](void* data) {
    Task* own = *static_cast<Task**>(data);
    own->run(0, own);
    end_task(own);
  };
  // An untied task is cut into parts, each of which submits the next.
  if (task->part != 0) return task->run(0, task);
  GOMP_task(run, static_cast<void*>(&task), nullptr, sizeof(void*), alignof(void*), true, 0,
            nullptr, 0, nullptr);
  return 0;
}
void __kmpc_omp_task_begin_if0(Place, int, Task*) {}
void __kmpc_omp_task_complete_if0(Place, int, Task* task) { end_task(task); }
int __kmpc_omp_taskwait(Place, int) {
  GOMP_taskwait();
  return 0;
}
int __kmpc_omp_taskyield(Place, int, int) {
  GOMP_taskyield();
  return 0;
}
void __kmpc_taskgroup(Place, int) { GOMP_taskgroup_start(); }
void __kmpc_end_taskgroup(Place, int) { GOMP_taskgroup_end(); }
}
