#include "runtime/kernel_state.h"

#include "runtime/program_state.h"

namespace lanewise::runtime {

KernelState::KernelState(ProgramState& program,
                         std::shared_ptr<const protocol::ParsedProgram> parsed,
                         const protocol::KernelInfo& info, PlanChoices requested)
    : program_(program),
      device_(program.device()),
      parsed_(std::move(parsed)),
      info_(info),
      requested_(requested) {}

KernelState& KernelState::with(const PlanChoices& choices) {
  const PlanChoices merged = choices.over(requested_);
  if (merged == requested_) return *this;
  // Parsing the text checks each value.
  const std::string text = merged.to_string();
  const PlanChoices checked = PlanChoices::parse(text);
  std::scoped_lock lock(compiling_);
  std::unique_ptr<KernelState>& kernel = overridden_[text];
  if (!kernel) kernel = std::make_unique<KernelState>(program_, parsed_, info_, checked);
  return *kernel;
}

LoadedVariant& KernelState::variant(protocol::Specialization facts) {
  program_.drop_unusable_facts(facts);
  if (LoadedVariant* found = find(facts)) return *found;
  std::scoped_lock lock(compiling_);
  if (LoadedVariant* found = find(facts)) return *found;
  const Entry& entry =
      entries_.emplace_back(facts, program_.build(*parsed_, info_, facts, requested_), newest_);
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
