#include "cpu/fibers/workspace.h"

#include <fmt/format.h>
#include <pthread.h>

#include <cstring>

#include "abi/warps.h"
#include "cpu/code/symbols.h"
#include "cpu/os/stoppable.h"
#include "cpu/os/x86.h"
#include "lanewise/error.h"

namespace lanewise::cpu {
namespace {

// Boost's fiber class unwinds what it abandons, which compiled kernels have no tables for.
using boost::context::detail::jump_fcontext;
using boost::context::detail::make_fcontext;

// CUDA allows 512 KB for each thread, and a vectorised kernel runs 32 at once.
constexpr std::size_t stack_bytes = 32 << 20;
// Each wait copies a stack, so endless recursion that waits would take hours to fill one.
constexpr unsigned max_waiting_depth = 2048;

// This model never allocates, so a signal handler may read it.
[[gnu::tls_model("initial-exec")]] thread_local Workspace* running_workspace = nullptr;

// Unlike a thread_local object, a key's value outlives the destructors that run at exit.
pthread_key_t create_workspace_key() {
  pthread_key_t key{};
  pthread_key_create(&key, [](void* workspace) { delete static_cast<Workspace*>(workspace); });
  return key;
}

}  // namespace

Workspace::Workspace() : stack_(stack_bytes) {}

void Workspace::catch_crashes() { install_crash_handler(on_crash); }

Workspace& Workspace::of_this_thread() {
  static const pthread_key_t key = create_workspace_key();
  auto* workspace = static_cast<Workspace*>(pthread_getspecific(key));
  if (!workspace) {
    workspace = new Workspace;
    pthread_setspecific(key, workspace);
  }
  return *workspace;
}

Workspace* Workspace::running() { return running_workspace; }

std::byte* Workspace::scratch(std::size_t bytes) {
  const std::size_t needed = bytes + 2 * abi::scratch_slack_bytes;
  if (scratch_.size() < needed) {
    scratch_ = Mapping(needed);
    // A masked access whose idle lanes lie in a page that was never touched is very slow.
    std::memset(scratch_.begin(), 0, scratch_.size());
  }
  return scratch_.begin() + abi::scratch_slack_bytes;
}

std::byte* Workspace::extra_scratch(std::size_t stride, std::size_t index, std::size_t count) {
  const std::size_t needed = stride * count + 2 * abi::scratch_slack_bytes;
  if (extra_scratch_.size() < needed) extra_scratch_ = Mapping(needed);
  return extra_scratch_.begin() + abi::scratch_slack_bytes + stride * index;
}

void Workspace::start(Body body, void* argument) {
  body_ = body;
  argument_ = argument;
  enter(make_fcontext(stack_.end(), stack_.size(), run_body));
}

void Workspace::resume(const SavedStack& stack) {
  const std::vector<std::byte>& frames = stack.frames;
  enter(std::memcpy(stack_.end() - frames.size(), frames.data(), frames.size()));
}

// It never returns, which would unbalance a sanitizer's record of calls. Each jump restores the
// floating-point modes of the side that it enters.
[[clang::disable_sanitizer_instrumentation]] void Workspace::run_body(Transfer from) {
  auto& self = *static_cast<Workspace*>(from.data);
  self.host_ = from.fctx;
  use_ieee_arithmetic();
  self.body_(self.argument_);
  jump_fcontext(self.host_, nullptr);
}

void Workspace::enter(Context fiber) {
  running_workspace = this;
  sanitizer_.enter(stack_);
  const Transfer back = jump_fcontext(fiber, this);
  sanitizer_.leave();
  running_workspace = nullptr;
  if (failed_) throw_failure();
  if (back.data) save(*static_cast<SavedStack*>(back.data), static_cast<std::byte*>(back.fctx));
}

void Workspace::save(SavedStack& stack, std::byte* lowest) const {
  SanitizedStack::forget(lowest, stack_);
  stack.frames.assign(lowest, stack_.end());
  if (stack.frames.size() <= stack.most_bytes) return;
  stack.most_bytes = stack.frames.size();
  if (++stack.times_grown <= max_waiting_depth) return;
  throw DeviceError(fmt::format(
      "stack overflow: recursion with barriers, warp operations, atomics or volatile accesses is "
      "over {} calls deep",
      max_waiting_depth));
}

void Workspace::wait(SavedStack& stack) { host_ = jump_fcontext(host_, &stack).fctx; }

void Workspace::fail() {
  failed_ = true;
  jump_fcontext(host_, nullptr);
  __builtin_unreachable();
}

bool Workspace::on_crash(const siginfo_t& fault, ucontext_t& context) {
  Workspace* self = running_workspace;
  if (!self) return false;
  self->signal_ = fault.si_signo;
  self->fault_address_ = fault.si_addr;
  self->fault_instruction_ = instruction_of(context);
  SanitizedStack::forget(self->stack_.begin(), self->stack_);
  redirect(context, [] { running_workspace->fail(); }, self->stack_.end());
  return true;
}

void Workspace::throw_failure() {
  failed_ = false;
  SanitizedStack::forget(stack_.begin(), stack_);
  const int signal = std::exchange(signal_, 0);
  if (signal == 0) throw DeviceError(failure_);
  if (Stoppable::is_stopped_code(fault_address_)) throw DeviceError("it was interrupted");
  const std::string line = Symbols::line_at(fault_instruction_);
  if (signal == SIGILL) throw DeviceError("it reached code whose behaviour is undefined" + line);
  if (signal == SIGFPE) throw DeviceError("arithmetic fault" + line);
  if (stack_.lower_guard_contains(fault_address_)) {
    throw DeviceError(fmt::format("stack overflow: its calls and local variables need over {} MiB",
                                  stack_bytes >> 20));
  }
  throw DeviceError(fmt::format("illegal or misaligned memory access at {}{}{}", fault_address_,
                                line.empty() ? "" : ",", line));
}

abi::MemoryKind Workspace::kind_of(const void* address) const {
  if (scratch_.contains(address) || extra_scratch_.contains(address))
    return abi::MemoryKind::shared;
  return stack_.contains(address) ? abi::MemoryKind::local : abi::MemoryKind::global;
}

}  // namespace lanewise::cpu
