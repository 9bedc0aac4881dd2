#include "cpu/os/x86.h"

#include <cpuid.h>
#include <fmt/format.h>
#include <xmmintrin.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "lanewise/error.h"

namespace lanewise::cpu {
namespace {

struct InstructionSet {
  std::string_view name;
  const char* level;
  const char* features;
  int vector_bits;
};

constexpr std::array<InstructionSet, 3> instruction_sets = {
    {{"sse2", "x86-64", "+cx16", 128},
     {"avx2", "x86-64-v3", "+fast-gather", 256},
     {"avx512", "x86-64-v4", "+fast-gather", 512}}};

// These built-ins also ask the operating system whether it saves the wider registers.
std::size_t best_supported() {
  if (!__builtin_cpu_supports("x86-64-v3")) return 0;
  return __builtin_cpu_supports("x86-64-v4") ? 2 : 1;
}

std::size_t best_allowed() {
  const char* limit = std::getenv("LANEWISE_CPU_ISA");
  if (!limit || !*limit) return instruction_sets.size();
  const auto* found = std::ranges::find(instruction_sets, limit, &InstructionSet::name);
  if (found == instruction_sets.end()) {
    throw UsageError(fmt::format("LANEWISE_CPU_ISA is '{}'; use sse2, avx2 or avx512", limit));
  }
  return found - instruction_sets.begin();
}

std::string brand_name() {
  std::array<unsigned, 13> words{};
  for (unsigned leaf = 0; leaf < 3; ++leaf) {
    unsigned* part = &words[4 * leaf];
    __get_cpuid(0x80000002 + leaf, part, part + 1, part + 2, part + 3);
  }
  std::string name = reinterpret_cast<const char*>(words.data());
  name.erase(name.find_last_not_of(' ') + 1);
  return name.erase(0, name.find_first_not_of(' '));
}

}  // namespace

Processor detect_processor() {
  __builtin_cpu_init();
  const InstructionSet& set = instruction_sets[std::min(best_supported(), best_allowed())];
  return {brand_name(),
          std::string(set.name),
          {set.level, set.features, /*has_fma=*/set.vector_bits > 128}};
}

protocol::CpuTarget Processor::narrowed(std::optional<int> bits) const {
  for (const InstructionSet& set : instruction_sets) {
    if (set.name == instruction_set) break;
    if (set.vector_bits == bits) return {set.level, set.features, target.has_fma};
  }
  return target;
}

std::string_view instruction_set_name(std::string_view level) {
  const auto* found = std::ranges::find(instruction_sets, level, &InstructionSet::level);
  return found == instruction_sets.end() ? level : found->name;
}

void redirect(ucontext_t& context, void (*function)(), std::byte* stack_top) {
  context.uc_mcontext.gregs[REG_RIP] = reinterpret_cast<greg_t>(function);
  // As if a call had pushed its return address.
  context.uc_mcontext.gregs[REG_RSP] = reinterpret_cast<greg_t>(stack_top - sizeof(void*));
}

const void* instruction_of(const ucontext_t& context) {
  return reinterpret_cast<const void*>(context.uc_mcontext.gregs[REG_RIP]);
}

bool is_write_fault(const ucontext_t& context) { return context.uc_mcontext.gregs[REG_ERR] & 2; }

void use_ieee_arithmetic() {
  if ((_mm_getcsr() & ~_MM_EXCEPT_MASK) != _MM_MASK_MASK) _mm_setcsr(_MM_MASK_MASK);
}

}  // namespace lanewise::cpu
