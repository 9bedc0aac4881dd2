#include "job/read_steps.h"

#include "job/read_matmul.h"
#include "job/read_plan.h"

namespace lanewise::cli {
namespace {

// With repeats written out.
constexpr std::int64_t max_nodes = 100'000;

Dim3 read_dimensions(const Node& node) {
  std::vector<std::int64_t> extents = node.integers();
  if (extents.empty() || extents.size() > 3) node.must_be("one to three numbers");
  extents.resize(3, 1);
  return {extents[0], extents[1], extents[2]};
}

void allow_step_keys(const Node& node, std::vector<std::string> keys) {
  keys.insert(keys.end(), {"repeat", "swap"});
  node.allow_keys(keys);
}

JobLaunch read_launch(const Node& node) {
  allow_step_keys(node, {"kernel", "grid", "block", "shared_bytes", "cooperative", "args", "plan"});
  const Node kernel = node.at("kernel");
  JobLaunch launch{.kernel_place = kernel.place(),
                   .kernel = kernel.string(),
                   .grid = read_dimensions(node.at("grid")),
                   .block = read_dimensions(node.at("block")),
                   .plan = read_plan(node)};
  if (auto shared_bytes = node.find("shared_bytes")) {
    launch.shared_bytes = shared_bytes->integer();
    if (launch.shared_bytes < 0) shared_bytes->must_be("0 or more");
  }
  if (auto cooperative = node.find("cooperative")) launch.cooperative = cooperative->boolean();
  if (auto arguments = node.find("args")) {
    for (const Node& item : arguments->items()) launch.arguments.push_back(read_value(item.toml()));
  }
  return launch;
}

std::optional<std::int64_t> read_count(const Node& node) {
  const std::optional<Node> count = node.find("count");
  if (!count) return std::nullopt;
  if (count->integer() < 0) count->must_be("0 or more");
  return count->integer();
}

JobFill read_fill(const Node& node) {
  allow_step_keys(node, {"fill", "value", "count"});
  return {read_value(node.at("fill").toml()), read_value(node.at("value").toml()),
          read_count(node)};
}

JobCopy read_copy(const Node& node) {
  allow_step_keys(node, {"copy", "to", "count"});
  return {read_value(node.at("copy").toml()), read_value(node.at("to").toml()), read_count(node)};
}

std::vector<std::string> read_swap(const Node& node, const Job& job) {
  std::vector<std::string> names;
  for (const Node& item : node.items("a list of buffers")) {
    const std::string& name = item.string();
    const Layout& layout = find_named(job.buffers, name, item.place()).contents.layout;
    if (std::ranges::count(names, name) > 0) item.place().fail("'{}' is swapped with itself", name);
    names.push_back(name);
    const Layout& first = job.buffers.at(names.front()).contents.layout;
    if (job.buffers.at(name).texels != job.buffers.at(names.front()).texels) {
      item.place().fail(
          "cannot swap '{}' with '{}': they differ in array, channels, layered or cubemap",
          names.front(), name);
    }
    if (layout == first) continue;
    item.place().fail("cannot swap '{}', {}, with '{}', {}", names.front(), first.to_string(), name,
                      layout.to_string());
  }
  if (names.size() < 2) node.must_be("a list of two or more buffers");
  return names;
}

class StepReader {
 public:
  explicit StepReader(const Job& job) : job_(job) {}

  // `times` is how often the enclosing steps run the list.
  std::vector<JobStep> read_list(const Node& node, const std::string& prefix, std::int64_t times) {
    std::vector<JobStep> steps;
    for (const Node& item : node.items("written as [[launch]], with double brackets")) {
      steps.push_back(read({item.toml(), fmt::format("{}{}", prefix, steps.size() + 1)}, times));
    }
    if (steps.empty()) node.must_be("at least one launch");
    return steps;
  }

 private:
  JobStep read(const Node& node, std::int64_t times) {
    JobStep step{node.place()};
    if (auto repeat = node.find("repeat")) {
      step.repeat = repeat->integer();
      if (step.repeat < 1 || step.repeat > max_nodes) {
        repeat->must_be(fmt::format("from 1 to {}", max_nodes));
      }
    }
    times *= step.repeat;
    if (nodes_ + times > max_nodes) {
      step.place.fail("with its repeats the job has over {} launches, fills and copies", max_nodes);
    }
    if (auto steps = node.find("steps")) {
      allow_step_keys(node, {"steps"});
      step.work = read_list(*steps, node.name() + ".", times);
    } else {
      nodes_ += times;
      if (node.find("fill")) {
        step.work = read_fill(node);
      } else if (node.find("copy")) {
        step.work = read_copy(node);
      } else if (node.find("matmul")) {
        allow_step_keys(node, matmul_keys());
        step.work = read_matmul(node);
      } else {
        if (job_.sources.empty())
          step.place.fail("to launch a kernel, the job needs the key 'source'");
        step.work = read_launch(node);
      }
    }
    if (auto swap = node.find("swap")) {
      const std::vector<Node> items = swap->items("a list of buffers");
      const bool is_nested = !items.empty() && items.front().toml().is_array();
      for (const Node& ring : is_nested ? items : std::vector{*swap}) {
        step.swaps.push_back(read_swap(ring, job_));
      }
    }
    return step;
  }

  const Job& job_;
  std::int64_t nodes_ = 0;
};

}  // namespace

Value read_value(const toml::node& node) {
  const Place place = place_of(node.source());
  if (const auto* boolean = node.as_boolean()) return {place, boolean->get()};
  if (const auto* integer = node.as_integer()) return {place, integer->get()};
  if (const auto* real = node.as_floating_point()) return {place, real->get()};
  if (const auto* string = node.as_string()) return {place, string->get()};
  if (const auto* array = node.as_array()) {
    Value::List list;
    for (const toml::node& item : *array) list.push_back(read_value(item));
    return {place, std::move(list)};
  }
  if (const auto* table = node.as_table()) {
    Value::Table members;
    for (const auto& [key, item] : *table) {
      members.push_back({std::string(key.str()), read_value(item)});
    }
    return {place, std::move(members)};
  }
  place.fail("an argument cannot be a date or a time");
}

std::vector<JobStep> read_steps(const Node& node, const Job& job) {
  return StepReader(job).read_list(node, "launch ", 1);
}

}  // namespace lanewise::cli
