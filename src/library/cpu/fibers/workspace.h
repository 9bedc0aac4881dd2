#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "abi/cpu.h"
#include "abi/totals.h"
#include "cpu/fibers/crash_handler.h"
#include "cpu/fibers/sanitized_stack.h"
#include "cpu/os/mapping.h"

namespace lanewise::cpu {

// The stack of a fiber that is waiting, from its last frame up.
struct SavedStack {
  std::vector<std::byte> frames;
  std::size_t most_bytes = 0;
  unsigned times_grown = 0;  // past `most_bytes`; only recursion makes this large
};

// Where one CPU thread runs kernels: a scratch area for shared memory, and a large guarded stack.
//
// All of a thread's fibers take turns on that stack, and one that waits has its frames copied out.
// They are usually a few hundred bytes, whereas a guarded stack for each of 1,024 fibers on every
// core would be small and still exceed Linux's limit on mappings.
class Workspace {
 public:
  using Body = void (*)(void* argument);

  Workspace();

  // Before each launch, since the host may install signal handlers at any time.
  static void catch_crashes();

  static Workspace& of_this_thread();
  // Null unless this thread is inside a kernel.
  static Workspace* running();

  // Page-aligned, with room to read a vector past either end. Valid until the next call.
  std::byte* scratch(std::size_t bytes);

  // The same for one of up to `count` more blocks, which are resident beside the first.
  std::byte* extra_scratch(std::size_t stride, std::size_t index, std::size_t count);
  void release_extra_scratch() { extra_scratch_ = Mapping(); }

  // A private copy of a buffer, for atomic sums; see abi/totals.h.
  struct Totals {
    std::byte* buffer = nullptr;  // null if it is free, and then all zeros
    abi::TotalType type{};
    Mapping memory;
  };
  std::array<Totals, 4> totals;

  std::span<const std::byte> stack() const { return {stack_.begin(), stack_.size()}; }

  // These run a fiber, with IEEE arithmetic, until it ends or waits. They throw a DeviceError if it
  // crashes or fails.
  void start(Body body, void* argument);
  void resume(const SavedStack& stack);

  // These are for the running fiber. One that fails is abandoned, so its frames must own nothing.
  void wait(SavedStack& stack);
  void set_failure(std::string reason) { failure_ = std::move(reason); }
  [[noreturn]] void fail();
  abi::MemoryKind kind_of(const void* address) const;

 private:
  using Context = boost::context::detail::fcontext_t;
  using Transfer = boost::context::detail::transfer_t;

  static void run_body(Transfer from);
  static bool on_crash(const siginfo_t& fault, ucontext_t& context);
  void enter(Context fiber);
  void save(SavedStack& stack, std::byte* lowest) const;
  [[noreturn]] void throw_failure();

  Mapping stack_;
  Mapping scratch_;
  Mapping extra_scratch_;
  SignalStack signal_stack_;
  SanitizedStack sanitizer_;
  Context host_ = nullptr;
  Body body_ = nullptr;
  void* argument_ = nullptr;
  bool failed_ = false;
  std::string failure_;
  int signal_ = 0;
  const void* fault_address_ = nullptr;
  const void* fault_instruction_ = nullptr;
};

}  // namespace lanewise::cpu
