#include "window/plan.h"

#include <fmt/ranges.h>

#include <deque>

#include "core/pack_arguments.h"
#include "explain/analysis.h"
#include "measure/profile.h"
#include "support/digest.h"

namespace lanewise::window {
namespace {

using core::Access;

class Recorder {
 public:
  explicit Recorder(const Pattern& pattern)
      : pattern_(pattern), recording_(pattern.device(), /*has_raw_pointers=*/true) {}

  graph::Recording record() && {
    for (std::uint32_t index = 0; index < pattern_.entries().size(); ++index) {
      const Entry& entry = pattern_.entries()[index];
      const std::vector<Target>& targets = entry.arguments.targets;
      if (const auto* copy = std::get_if<backend::CopyCommand>(&entry.work)) {
        recording_.add_copy(view(targets[0]).slice(0, copy->bytes),
                            view(targets[1]).slice(0, copy->bytes));
      } else if (const auto* fill = std::get_if<backend::FillCommand>(&entry.work)) {
        recording_.add_fill(view(targets[0]).slice(0, fill->total_bytes()),
                            std::as_bytes(std::span(&fill->word, 1)).first(fill->word_bytes));
      } else {
        add_launch(index, std::get<Entry::Launch>(entry.work));
      }
    }
    return std::move(recording_);
  }

 private:
  // From the target to the end of its allocation.
  AnyBuffer view(const Target& target) {
    AnyBuffer& whole = wholes_[target.base];
    if (whole.empty())
      whole = core::Allocation::adopt(pattern_.device(), target.base, target.bytes, nullptr);
    return whole.slice(target.address - target.base);
  }

  void add_launch(std::uint32_t index, const Entry::Launch& launch) {
    std::string bytes;
    core::References references;
    append(index, bytes, references);
    std::map<std::string, std::uint32_t> places;
    for (const std::uint32_t constant : pattern_.constants_of(*launch.outline)) {
      bytes.resize(align_up(bytes.size(), 16));
      places[pattern_.constants()[constant].symbol] = bytes.size();
      append(pattern_.entries().size() + constant, bytes, references);
    }
    recording_.add_launch(Access::wrap<Kernel>(launch.outline->kernel), launch.config,
                          std::as_bytes(std::span(bytes)), references, std::move(places));
  }

  // Padding stays zero, since what it holds would make the cache miss.
  void append(std::uint32_t owner, std::string& bytes, core::References& references) {
    const Arguments& arguments = pattern_.arguments_of(owner, pattern_.entries());
    const std::size_t start = bytes.size();
    bytes.resize(start + arguments.bytes.size());
    for (const Target& target : arguments.targets)
      references.pointers.push_back({start + target.place, view(target), /*may_write=*/true});
    for (const Pattern::Slot& slot :
         std::ranges::equal_range(pattern_.slots(), owner, {}, &Pattern::Slot::owner)) {
      const auto [place, size, kind] = slot.scalar;
      const auto cuts = [&](const Target& target) {
        return target.place < place + size && place < target.place + sizeof(void*);
      };
      if (std::ranges::any_of(arguments.targets, cuts))
        throw UsageError("a number overlaps a pointer");
      bytes.replace(start + place, size, arguments.bytes, place, size);
      if (!slot.is_parameter) continue;
      references.parameters.push_back(
          {start + place, slot.leader, &types_.emplace_back(Type{.size = size})});
      references.reaches_further |= kind == Scalar::Kind::pointer;
    }
  }

  const Pattern& pattern_;
  graph::Recording recording_;
  std::map<std::byte*, AnyBuffer> wholes_;
  std::deque<Type> types_;
};

// For one variant. Each takes the compiler a few milliseconds.
constexpr std::size_t most_estimates = 32;

backend::Estimate to_estimate(const std::optional<WorkAnalysis>& work) {
  return work ? backend::Estimate{work->bytes(), work->is_count_known ? work->float_operations : 0}
              : backend::Estimate();
}

backend::Estimate estimate_alone(core::DeviceState& device, const Entry& entry) try {
  const Pattern pattern(device, {&entry, 1});
  Recorder recorder(pattern);
  const graph::Recording recording = std::move(recorder).record();
  return to_estimate(
      explain::analyse_node(recording, graph::Layout(recording, recording.initial().buffers), 0));
} catch (const Error&) {
  return {};
}

}  // namespace

Plan::Plan(const Pattern& pattern)
    : recording_(Recorder(pattern).record()),
      bindings_(recording_.initial()),
      schedule_(recording_, bindings_, graph::Planning::fused, no_scratch_) {
  if (!observe::is_profiling()) return;
  for (std::size_t i = 0; i < schedule_.steps().size(); ++i)
    schedule_.set_estimate(i, to_estimate(explain::analyse_step(recording_, schedule_.layout(),
                                                                schedule_.steps()[i].plan)));
  schedule_.update_values(bindings_);
}

core::LoadedVariant::Estimator make_estimator(const KernelOutline& outline,
                                              core::LoadedVariant& variant) {
  struct Known {
    std::mutex mutex;
    std::map<Key, backend::Estimate> estimates;
  };
  return [&outline, &variant, known = std::make_shared<Known>()](const LaunchConfig& config,
                                                                 const std::byte* arguments) {
    core::DeviceState& device = outline.kernel->device();
    Entry entry;
    if (!entry.describe(device, {&outline, &variant, config}, arguments))
      return backend::Estimate();
    Key key = digest(bytes_of(config.grid)).low;
    for (const Target& target : entry.arguments.targets) key = mix(key, target.bytes);
    for (const Scalar& scalar : outline.parts.scalars) {
      if (scalar.kind == Scalar::Kind::integer) key = mix(key, scalar.in(entry.arguments.bytes));
    }
    const std::scoped_lock lock(known->mutex);
    if (!known->estimates.contains(key) && known->estimates.size() == most_estimates)
      return backend::Estimate();
    const auto [found, is_new] = known->estimates.try_emplace(key);
    if (is_new) found->second = estimate_alone(device, entry);
    return found->second;
  };
}

std::string Plan::explain() const {
  std::vector<std::string> lines;
  const auto add = [&](const std::string& line) {
    if (std::ranges::count(lines, line) == 0) lines.push_back(line);
  };
  const auto& steps = schedule_.steps();
  for (const graph::Step& step : steps) {
    add(fmt::format("\n  runs {} x {}", std::ranges::count(steps, step.name(), &graph::Step::name),
                    step.name()));
  }
  const auto name_of = [&](std::uint32_t node) { return recording_.nodes()[node].name(); };
  // Only for the last node that each waits for, since the others mostly follow from that.
  std::map<std::uint32_t, const protocol::FusionRefusal*> nearest;
  for (const protocol::FusionRefusal& refusal : schedule_.plan().refusals) {
    const auto*& known = nearest[refusal.later];
    if (!known || known->earlier < refusal.earlier) known = &refusal;
  }
  for (const auto& [node, refusal] : nearest) {
    const auto& [earlier, later, reason, line] = *refusal;
    const std::array pair{name_of(earlier), name_of(later)};
    const auto fuses_them = [&](const graph::Step& step) {
      const auto& nodes = step.plan.nodes;
      const auto first = std::ranges::find(nodes, pair[0], name_of);
      return first != nodes.end() &&
             std::ranges::count(first + 1, nodes.end(), pair[1], name_of) > 0;
    };
    // A loop's last turn must store what the others need not, which is no news.
    if (std::ranges::any_of(steps, fuses_them)) continue;
    add(fmt::format("\n  {} after {}: {}{}", pair[1], pair[0], reason,
                    line.empty() ? "" : " (" + line + ")"));
  }
  return fmt::to_string(fmt::join(lines, ""));
}

void Plan::run(const Pattern& pattern, std::span<const Entry> entries, core::StreamState& stream) {
  bool has_changed = false;
  for (const auto& [slot, parameter] : recording_.parameters()) {
    const std::uint64_t value = pattern.value_of(pattern.slots()[slot], entries);
    std::string& bytes = bindings_.values[parameter.value];
    if (std::memcmp(bytes.data(), &value, bytes.size()) == 0) continue;
    std::memcpy(bytes.data(), &value, bytes.size());
    has_changed = true;
  }
  if (has_changed) schedule_.update_values(bindings_);
  schedule_.submit(stream, "fused launches");
}

}  // namespace lanewise::window
