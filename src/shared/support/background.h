#pragma once

#include <chrono>
#include <stop_token>

namespace lanewise {

// Work that no caller waits for, such as planning a fusion. The threads that do it say so here.
struct Background {
  std::stop_token stop;
  // It takes what the cache has at once, but uses no compiler before this.
  std::chrono::steady_clock::time_point compiles_from;

  // Null on any other thread.
  static inline thread_local const Background* current = nullptr;

  // Both throw a CompileError if the calling thread's work is no longer wanted.
  static void check();
  static void wait_to_compile();
};

// For the library's own threads: signals sent to the process belong to the program's.
void block_signals_except_faults();

}  // namespace lanewise
