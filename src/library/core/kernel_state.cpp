#include "core/kernel_state.h"

#include "cache/store.h"
#include "core/program_state.h"
#include "protocol/wire.h"
#include "support/digest.h"

namespace lanewise::core {

KernelState::KernelState(ProgramState& program, Definition definition)
    : program_(program), device_(program.device()), original_(*this) {
  redefine(std::move(definition));
}

KernelState::KernelState(KernelState& original, PlanChoices requested)
    : program_(original.program_),
      device_(original.device_),
      original_(original.original_),
      requested_(std::move(requested)) {}

void KernelState::redefine(Definition definition) {
  definition_ = &definitions_.emplace_back(std::move(definition));
}

KernelState& KernelState::with(const PlanChoices& choices) {
  const PlanChoices merged = choices.over(requested_);
  if (merged == requested_) return *this;
  // Parsing the text checks each value.
  const std::string text = merged.to_string();
  const PlanChoices checked = PlanChoices::parse(text);
  std::scoped_lock lock(compiling_);
  std::unique_ptr<KernelState>& kernel = overridden_[text];
  if (!kernel) kernel = std::make_unique<KernelState>(*this, checked);
  return *kernel;
}

void KernelState::complete(protocol::Specialization& facts, const Dim3& grid) const {
  constexpr std::int64_t large = protocol::threads_in_large_grid;
  facts.large_grid = device_.properties().kind == DeviceKind::cuda && !requested_.code.coarsening &&
                     std::min(grid.volume(), large) * facts.block.volume() >= large;
  facts.small_buffers &= grid.x * facts.block.x <= INT32_MAX;
  program_.drop_unusable_facts(facts);
}

LoadedVariant* KernelState::loaded_variant(protocol::Specialization& facts,
                                           const Dim3& grid) const {
  complete(facts, grid);
  const Entry* entry = find(facts);
  return entry && entry->winners_seen == cache::winners_stored
             ? entry->by_size[cache::size_class(grid)].load()
             : nullptr;
}

LoadedVariant& KernelState::variant(protocol::Specialization facts, const Dim3& grid) {
  if (LoadedVariant* found = loaded_variant(facts, grid)) return *found;
  const int size_class = cache::size_class(grid);
  std::scoped_lock lock(compiling_);
  Entry& entry = current_entry(facts);
  return choose(entry, size_class, (*entry.winners)[size_class]);
}

LoadedVariant& KernelState::prepare_for_any_grid(const protocol::Specialization& facts) {
  variant(facts, 1);
  return variant(facts, protocol::threads_in_large_grid);
}

std::unique_ptr<LoadedVariant> KernelState::build(const protocol::Specialization& facts,
                                                  const PlanChoices& tuned) const {
  const auto& [parsed, info] = definition();
  return program_.build(*parsed, info, {facts, program_.resolve(requested_), tuned});
}

void KernelState::precompile(const protocol::Specialization& facts) const {
  program_.precompile(parsed(), info(), {facts, program_.resolve(requested_)});
}

LoadedVariant& KernelState::adopt_winner(const protocol::Specialization& facts, const Dim3& grid,
                                         const PlanChoices& tuned) {
  std::scoped_lock lock(compiling_);
  cache::store_winner(*program_.cache(), winners_key(facts), cache::size_class(grid), tuned);
  return choose(current_entry(facts), cache::size_class(grid), tuned);
}

KernelState::Entry* KernelState::find(const protocol::Specialization& facts) const {
  Entry* entry = newest_;
  while (entry && entry->facts != facts) entry = entry->older;
  return entry && &entry->definition == &definition() ? entry : nullptr;
}

CacheKey KernelState::winners_key(const protocol::Specialization& facts) const {
  const DeviceProperties& device = device_.properties();
  return cache::make_key({"tuned", bytes_of(info().code.identity), info().symbol,
                          protocol::encode(facts), program_.resolve(requested_).to_string(),
                          device.name, device.architecture, std::to_string(device.processors)});
}

KernelState::Entry& KernelState::current_entry(const protocol::Specialization& facts) {
  Entry* entry = find(facts);
  if (!entry) newest_ = entry = &entries_.emplace_back(definition(), facts, newest_.load());
  const std::uint32_t stored = cache::winners_stored;
  if (entry->winners && entry->winners_seen == stored) return *entry;
  entry->winners = cache::load_winners(*program_.cache(), winners_key(facts));
  for (auto& variant : entry->by_size) variant = nullptr;
  entry->winners_seen = stored;
  return *entry;
}

LoadedVariant& KernelState::choose(Entry& entry, int size_class, const PlanChoices& tuned) {
  std::unique_ptr<LoadedVariant>& variant = entry.by_tuning[tuned.to_string()];
  if (!variant) variant = build(entry.facts, tuned);
  entry.by_size[size_class] = variant.get();
  return *variant;
}

}  // namespace lanewise::core
