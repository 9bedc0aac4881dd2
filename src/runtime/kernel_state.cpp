#include "runtime/kernel_state.h"

#include "runtime/program_state.h"

namespace lanewise::runtime {

KernelState::KernelState(ProgramState& program,
                         std::shared_ptr<const protocol::ParsedProgram> parsed,
                         const protocol::KernelInfo& info)
    : program_(program), device_(program.device()), parsed_(std::move(parsed)), info_(info) {}

LoadedVariant& KernelState::variant(protocol::Specialization facts) {
  program_.drop_unusable_facts(facts);
  if (LoadedVariant* found = find(facts)) return *found;
  std::scoped_lock lock(compiling_);
  if (LoadedVariant* found = find(facts)) return *found;
  const Entry& entry =
      entries_.emplace_back(facts, program_.build(*parsed_, info_, facts), newest_);
  newest_ = &entry;
  return *entry.variant;
}

LoadedVariant* KernelState::find(const protocol::Specialization& facts) const {
  for (const Entry* entry = newest_; entry; entry = entry->older) {
    if (entry->facts == facts) return entry->variant.get();
  }
  return nullptr;
}

}  // namespace lanewise::runtime
