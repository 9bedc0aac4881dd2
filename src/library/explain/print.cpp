// An ExecutionPlan as text.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "lanewise/operation.h"
#include "lanewise/plan.h"
#include "support/figures.h"

namespace lanewise {
namespace {

using Lines = std::vector<std::string>;

Lines describe_work(const WorkAnalysis& work) {
  return {fmt::format("{}: {} read, {} written, about {} instructions", to_string(work.kind),
                      format_bytes(work.bytes_read), format_bytes(work.bytes_written),
                      format_count(work.operations)),
          fmt::format("{} floating-point operations, {:.3g} for each byte{}",
                      format_count(work.float_operations), work.arithmetic_intensity(),
                      work.is_count_known ? "" : " (a guess: the data decides)"),
          fmt::format("branches: {}, of which {} may diverge; barriers: {}", work.branches,
                      work.divergent_branches, work.barriers)};
}

Lines describe_accesses(const WorkAnalysis& work) {
  Lines lines;
  for (const AccessInfo& access : work.accesses) {
    const char* verb = !access.writes ? "reads" : access.reads ? "updates" : "writes";
    std::string line =
        fmt::format("{}{}{} {}{}: {}", access.place, access.place.empty() ? "" : ": ", verb,
                    access.bytes > 0 ? fmt::format("{} B of ", access.bytes) : "",
                    access.pointer.empty() ? "memory" : access.pointer, to_string(access.pattern));
    if (std::ranges::count(lines, line) == 0) lines.push_back(std::move(line));
  }
  return lines;
}

// As `--plan` takes them.
std::string spelled(const PlanChoices& choices) {
  std::string text = choices.to_string();
  std::ranges::replace(text, ',', ' ');
  return text;
}

Lines describe_code(const ExecutionPlan& plan) {
  const PlanChoices& all = plan.choices;
  const CodeChoices& code = all.code;
  const PlanChoices sizes{.code = {.vector_bits = code.vector_bits,
                                   .lanes = code.lanes,
                                   .unroll = code.unroll,
                                   .prefetch_distance = code.prefetch_distance,
                                   .coarsening = code.coarsening}};
  PlanChoices switches{.code = code};
  switches.code.vector_bits = switches.code.lanes = switches.code.unroll =
      switches.code.prefetch_distance = switches.code.coarsening = std::nullopt;
  return {fmt::format("for {}: {}", plan.instruction_set, spelled({all.engine, all.optimization})),
          plan.level.empty() ? "" : "level: " + plan.level, spelled(sizes), spelled(switches),
          plan.uses_tensor_cores ? "uses tensor cores" : ""};
}

Lines describe_dispatch(const ExecutionPlan& plan) {
  Lines lines{fmt::format("grid {}, block {}, {} B of shared memory", format_extent(plan.grid),
                          format_extent(plan.block), plan.shared_bytes),
              spelled({.dispatch = plan.choices.dispatch})};
  if (plan.tasks_shrink) lines.back() += " (later tasks are smaller)";
  if (plan.block_nanoseconds) {
    lines.push_back(fmt::format("a block last took {:.0f} ns", *plan.block_nanoseconds));
  } else if (plan.tasks_shrink) {
    lines.emplace_back("later launches size their tasks by the time that this one takes");
  }
  if (const auto& gpu = plan.gpu) {
    lines.push_back(fmt::format("{} registers and {} B of local memory for each thread",
                                gpu->registers, gpu->local_bytes));
    lines.push_back(fmt::format("occupancy {:.0f}%, blocks on each multiprocessor: {}",
                                100 * gpu->occupancy, gpu->blocks_per_processor));
  }
  return lines;
}

Lines describe_hints(const ExecutionPlan& plan) {
  Lines lines{spelled({.hints = plan.choices.hints})};
  for (const auto& [name, reason] : plan.ignored_hints) {
    lines.push_back(fmt::format("{} is ignored: {}", name, reason));
  }
  return lines;
}

Lines describe_remarks(const std::vector<Remark>& remarks) {
  Lines lines;
  for (const auto& [place, text] : remarks) {
    lines.push_back(place.empty() ? text : fmt::format("{}: {}", place, text));
  }
  return lines;
}

}  // namespace

std::string ExecutionPlan::to_string() const {
  std::string text;
  const auto add = [&](std::string_view heading, const Lines& lines) {
    for (const std::string& line : lines) {
      if (!line.empty()) text += fmt::format("{:<10}{}\n", std::exchange(heading, ""), line);
    }
  };
  if (analysis) {
    add("work", describe_work(*analysis));
    add("accesses", describe_accesses(*analysis));
  }
  add("code", describe_code(*this));
  add("dispatch", describe_dispatch(*this));
  add("hints", describe_hints(*this));
  add("requested", {spelled(requested)});
  add("tuned", {spelled(tuned)});
  add("remarks", describe_remarks(remarks));
  return text;
}

}  // namespace lanewise
