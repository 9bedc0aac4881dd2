#pragma once

#include <ucontext.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/cpu.h"

namespace lanewise::cpu {

// All that the runtime knows about x86 is behind these functions.

struct Processor {
  std::string name;
  std::string instruction_set;
  protocol::CpuTarget target;

  // The target with the widest vectors that are no wider than `bits`.
  protocol::CpuTarget narrowed(std::optional<int> bits) const;
};

// The best instruction set that the processor has and the operating system enables, but no better
// than the one that LANEWISE_CPU_ISA names.
Processor detect_processor();

// Such as "avx2", for a CpuTarget::level.
std::string_view instruction_set_name(std::string_view level);

// Rounds to nearest, keeps denormals and masks exceptions on this thread.
void use_ieee_arithmetic();

// Makes a thread continue in `function`, on an empty stack, when its signal handler returns.
void redirect(ucontext_t& context, void (*function)(), std::byte* stack_top);

// About the fault that a signal handler was called for.
const void* instruction_of(const ucontext_t& context);
bool is_write_fault(const ucontext_t& context);

// One turn of a loop that waits for another thread.
inline void relax() { __builtin_ia32_pause(); }

}  // namespace lanewise::cpu
