// An executable as text and as a drawing. Both use only its public interface.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "lanewise/graph.h"
#include "support/figures.h"
#include "support/text.h"

namespace lanewise {
namespace {

constexpr std::size_t least_folded_steps = 3;

// Text numbers nodes and steps from 1, as a job's errors do.
std::size_t ordinal(std::size_t index) { return index + 1; }

std::string indented(std::string_view lines) {
  std::string text;
  for (const char letter : lines) {
    if (text.empty() || text.back() == '\n') text += "  ";
    text += letter;
  }
  return text;
}

std::string format_call(const Operation& node) {
  std::vector<std::string_view> values;
  values.reserve(node.arguments.size());
  for (const OperationArgument& argument : node.arguments) values.push_back(argument.value);
  return fmt::format("{}({})", node.name, fmt::join(values, ", "));
}

std::string format_buffers(const Operation& step, std::int64_t OperationArgument::* bytes) {
  std::vector<std::string> buffers;
  for (const OperationArgument& argument : step.arguments) {
    if (argument.*bytes == 0) continue;
    std::string text =
        fmt::format("{} [{}] ({})", argument.value, fmt::join(argument.dimensions, ", "),
                    to_string(argument.pattern));
    if (std::ranges::count(buffers, text) == 0) buffers.push_back(std::move(text));
  }
  return fmt::format("{}", fmt::join(buffers, ", "));
}

std::string format_plan(const MatmulPlan& plan) {
  std::string text =
      fmt::format("{}, {} tensor cores", plan.library, plan.uses_tensor_cores ? "on" : "without");
  if (plan.tile) text += fmt::format(", in tiles of {}", fmt::join(*plan.tile, " x "));
  return text;
}

std::string format_step(std::size_t index, const Operation& step,
                        std::span<const Operation> nodes) {
  std::string text = fmt::format("step {}: {}", ordinal(index), step.name);
  if (step.code) {
    text += fmt::format(", grid {}, block {}", format_extent(step.config.grid),
                        format_extent(step.config.block));
  }
  text += '\n';
  const auto add = [&](std::string_view heading, const std::string& line) {
    if (!line.empty()) text += fmt::format("  {:<10}{}\n", heading, line);
  };
  for (const std::size_t node : step.originals) {
    add(node == step.originals.front() ? "does" : "",
        fmt::format("node {}, {}: {}", ordinal(node), format_call(nodes[node]),
                    to_string(nodes[node].kind)));
  }
  add("fused", fmt::format("{}", fmt::join(step.forms, ", ")));
  add("saves", step.bytes_saved > 0 ? format_bytes(step.bytes_saved) : "");
  add("reads", format_buffers(step, &OperationArgument::bytes_read));
  add("writes", format_buffers(step, &OperationArgument::bytes_written));
  std::vector<std::string> earlier;
  earlier.reserve(step.dependencies.size());
  for (const std::size_t other : step.dependencies) {
    earlier.push_back(fmt::format("step {}", ordinal(other)));
  }
  add("after", fmt::format("{}", fmt::join(earlier, ", ")));
  if (step.matmul) {
    add("plan", format_plan(*step.matmul));
    for (const std::string& remark : step.matmul->remarks) add("remark", remark);
  }
  return text;
}

std::vector<std::size_t> dropped_nodes(std::span<const Operation> steps, std::size_t node_count) {
  std::vector<bool> is_run(node_count);
  for (const Operation& step : steps) {
    for (const std::size_t node : step.originals) is_run[node] = true;
  }
  std::vector<std::size_t> dropped;
  for (std::size_t node = 0; node < node_count; ++node) {
    if (!is_run[node]) dropped.push_back(node);
  }
  return dropped;
}

std::string format_reason(const Refusal& refusal) {
  if (refusal.source_line.empty()) return refusal.reason;
  return fmt::format("{}: {}", refusal.source_line, refusal.reason);
}

// A node's refusals for one reason share a paragraph.
std::string format_refusals(std::span<const Refusal> refusals, std::span<const Operation> nodes) {
  const auto name = [&](std::size_t node) {
    return fmt::format("node {} ({})", ordinal(node), nodes[node].name);
  };
  std::map<std::pair<std::size_t, std::string>, std::vector<std::size_t>> earlier;
  for (const Refusal& refusal : refusals) {
    earlier[{refusal.later, format_reason(refusal)}].push_back(refusal.earlier);
  }
  // Those that differ only in their numbers are counted.
  struct Paragraph {
    std::string text;
    std::size_t repeats = 0;
  };
  std::vector<Paragraph> paragraphs;
  std::map<std::pair<std::string, std::string>, std::size_t> by_likeness;
  for (const auto& [key, others] : earlier) {
    std::vector<std::string> names;
    std::string likeness = nodes[key.first].name;
    for (const std::size_t other : others) {
      names.push_back(name(other));
      likeness += ' ' + nodes[other].name;
    }
    const auto [entry, is_new] = by_likeness.try_emplace({likeness, key.second}, paragraphs.size());
    if (is_new)
      paragraphs.push_back({fmt::format("\n{} is not fused with {}:\n  {}\n", name(key.first),
                                        fmt::join(names, " or "), key.second)});
    paragraphs[entry->second].repeats += !is_new;
  }
  std::string text;
  for (const auto& [paragraph, repeats] : paragraphs) {
    text += paragraph + (repeats == 0 ? ""
                                      : fmt::format("  the same holds for {}\n",
                                                    counted(repeats, "later node")));
  }
  return text;
}

// For each step, the first that does the same work on other buffers or numbers.
std::vector<std::size_t> find_models(std::span<const Operation> steps) {
  std::map<std::string, std::size_t> first;
  std::vector<std::size_t> models;
  for (const Operation& step : steps) {
    std::string likeness =
        fmt::format("{} {} {} {}", step.name, format_extent(step.config.grid),
                    format_extent(step.config.block), step.matmul ? format_plan(*step.matmul) : "");
    for (const OperationArgument& argument : step.arguments)
      likeness += fmt::format(" {}/{}", argument.bytes_read, argument.bytes_written);
    models.push_back(first.try_emplace(likeness, models.size()).first->second);
  }
  return models;
}

// The steps from `begin` to `end` all have earlier models.
std::string format_repeats(std::span<const std::size_t> models, std::size_t begin,
                           std::size_t end) {
  const auto run = models.subspan(begin, end - begin);
  std::size_t period = 1;
  while (!std::ranges::equal(run.subspan(period), run.first(run.size() - period))) ++period;
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < period; first = ++last) {
    while (last + 1 < period && run[last + 1] == run[last] + 1) ++last;
    ranges.push_back(first == last
                         ? std::to_string(ordinal(run[first]))
                         : fmt::format("{} to {}", ordinal(run[first]), ordinal(run[last])));
  }
  return fmt::format("\nsteps {} to {}: as step{} {}{}, with other buffers or numbers\n",
                     ordinal(begin), end, period == 1 ? "" : "s", fmt::join(ranges, ", "),
                     period == run.size() ? "" : " over and over");
}

// Graphviz never breaks a label's lines.
std::string wrapped(std::string text) {
  constexpr std::size_t width = 28;
  for (std::size_t at = text.find(' ', width); at != std::string::npos;
       at = text.find(' ', at + width)) {
    text[at] = '\n';
  }
  return text;
}

// A string for Graphviz, in which nothing but a newline has a meaning.
std::string dot_string(std::string_view text) {
  std::string result = "\"";
  for (const char letter : text) {
    if (letter == '\n') {
      result += "\\n";
    } else if (letter == '&') {
      result += "&amp;";
    } else {
      if (letter == '"' || letter == '\\') result += '\\';
      result += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
  }
  return result + '"';
}

}  // namespace

std::string Executable::explain() const {
  const std::vector<Operation> steps = operations();
  const std::vector<Operation> nodes = originals();
  double saved = 0;
  for (const Operation& step : steps) saved += step.bytes_saved;
  std::string text =
      fmt::format("{} in {}, saving {} of memory traffic\n", counted(nodes.size(), "node"),
                  counted(steps.size(), "step"), format_bytes(saved));
  if (const std::string reason = fallback_reason(); !reason.empty()) {
    text += fmt::format("not fused, because {}\n", reason);
  }
  const ScratchUsage scratch = scratch_usage();
  if (scratch.declared_bytes > 0) {
    text += fmt::format("{} of scratch buffers take {}\n", format_bytes(scratch.declared_bytes),
                        format_bytes(scratch.allocated_bytes));
  }
  if (!scratch.vanished.empty()) {
    text += fmt::format("vanished: {}\n", fmt::join(scratch.vanished, ", "));
  }
  for (const std::size_t node : dropped_nodes(steps, nodes.size())) {
    text += fmt::format("dropped, as nothing reads its results: node {}, {}\n", ordinal(node),
                        format_call(nodes[node]));
  }
  std::map<std::string, std::size_t> first_with_plan;
  const std::vector<std::size_t> models = find_models(steps);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    std::size_t end = i;
    while (end < steps.size() && models[end] != end) ++end;
    if (end - i >= least_folded_steps) {
      text += format_repeats(models, i, end);
      i = end - 1;
      continue;
    }
    text += '\n' + format_step(i, steps[i], nodes);
    if (!steps[i].code) continue;
    const auto [first, is_new] = first_with_plan.try_emplace(plan(i).to_string(), i);
    text += is_new ? indented(first->first)
                   : fmt::format("  plan      as in step {}\n", ordinal(first->second));
  }
  return text + format_refusals(refusals(), nodes);
}

std::string Executable::to_dot() const {
  const std::vector<Operation> steps = operations();
  const std::vector<Operation> nodes = originals();
  std::string text =
      "digraph lanewise {\n"
      "  graph [fontname=Helvetica, fontsize=11, labeljust=l, style=rounded]\n"
      "  node [fontname=Helvetica, fontsize=11, shape=box, style=filled, fillcolor=white]\n"
      "  edge [fontname=Helvetica, fontsize=9]\n";
  // A node that several steps recompute is drawn in each, and its edges leave the first.
  std::map<std::size_t, std::size_t> first_step;
  const auto id = [&](std::size_t node, std::size_t step) {
    const bool is_within = std::ranges::binary_search(steps[step].originals, node);
    return fmt::format("s{}n{}", ordinal(is_within ? step : first_step.at(node)), ordinal(node));
  };
  std::map<std::pair<std::size_t, std::size_t>, std::string> reasons;
  for (const Refusal& refusal : refusals()) {
    reasons[{refusal.earlier, refusal.later}] = wrapped(format_reason(refusal));
  }
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Operation& step = steps[i];
    std::string title = fmt::format("step {}", ordinal(i));
    if (!step.forms.empty()) title += fmt::format(": {}", fmt::join(step.forms, ", "));
    if (step.bytes_saved > 0) title += fmt::format("\nsaves {}", format_bytes(step.bytes_saved));
    text += fmt::format("  subgraph cluster_{} {{\n    label={}\n    bgcolor={}\n", ordinal(i),
                        dot_string(title), step.is_fused() ? "honeydew" : "whitesmoke");
    for (const std::size_t node : step.originals) {
      first_step.try_emplace(node, i);
      text +=
          fmt::format("    {} [label={}]\n", id(node, i),
                      dot_string(fmt::format("{}: {}\n{}", ordinal(node), format_call(nodes[node]),
                                             to_string(nodes[node].kind))));
    }
    text += "  }\n";
  }
  for (std::size_t i = 0; i < steps.size(); ++i) {
    for (const std::size_t node : steps[i].originals) {
      for (const std::size_t earlier : nodes[node].dependencies) {
        if (!first_step.contains(earlier)) continue;
        text += fmt::format("  {} -> {}", id(earlier, i), id(node, i));
        if (const auto reason = reasons.find({earlier, node}); reason != reasons.end()) {
          text += fmt::format(" [color=firebrick, label={}]", dot_string(reason->second));
        }
        text += '\n';
      }
    }
  }
  return text + "}\n";
}

}  // namespace lanewise
