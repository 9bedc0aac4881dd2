#include "job/add_steps.h"

namespace lanewise::cli {
namespace {

// Calls `run` for each launch, fill or copy, and `swap` for each two names that change places.
void walk(const std::vector<JobStep>& steps, const auto& run, const auto& swap) {
  for (const JobStep& step : steps) {
    for (std::int64_t i = 0; i < step.repeat; ++i) {
      if (const auto* inner = std::get_if<std::vector<JobStep>>(&step.work)) {
        walk(*inner, run, swap);
      } else {
        run(step);
      }
      for (const std::vector<std::string>& ring : step.swaps) {
        for (std::size_t next = 1; next < ring.size(); ++next) swap(ring[next - 1], ring[next]);
      }
    }
  }
}

Kernel find_kernel(const Program& program, const JobLaunch& launch) try {
  return launch.kernel_place.blame("", [&] { return program.kernel(launch.kernel); });
} catch (const CompileError& error) {
  launch.kernel_place.fail("cannot instantiate '{}':\n{}", launch.kernel, error.what());
}

NumberType number_type(const DeviceBuffer& buffer, const Value& value) {
  using enum NumberType;
  if (buffer.type.name == "uint16") return bfloat16;
  for (const NumberType type : {float64, float32, float16, int8, int32}) {
    if (to_string(type) == buffer.type.name) return type;
  }
  value.place.fail("a matrix product cannot use a buffer of {}", buffer.type.name);
}

struct Adder {
  const PlanChoices& forced;
  const PlanChoices& defaults;
  const Program& program;
  const DeviceBuffers& buffers;
  Graph& graph;

  void operator()(const JobStep& step) const {
    if (const auto* launch = std::get_if<JobLaunch>(&step.work)) add(*launch, step.place);
    if (const auto* fill = std::get_if<JobFill>(&step.work)) add(*fill, step.place);
    if (const auto* copy = std::get_if<JobCopy>(&step.work)) add(*copy, step.place);
    if (const auto* matmul = std::get_if<JobMatmul>(&step.work)) add(*matmul, step.place);
  }

  void add(const JobLaunch& launch, const Place& place) const {
    const Kernel kernel =
        find_kernel(program, launch).with(forced.over(launch.plan).over(defaults));
    std::vector<Argument> arguments;
    arguments.reserve(launch.arguments.size());
    for (const Value& value : launch.arguments) arguments.push_back(to_argument(value, buffers));
    const LaunchConfig config{launch.grid, launch.block, launch.shared_bytes, launch.cooperative};
    place.blame("", [&] { graph.launch(kernel, config, Kernel::Arguments(arguments)); });
  }

  void add(const JobFill& fill, const Place& place) const {
    const DeviceBuffer to = to_buffer(fill.buffer, buffers, fill.count);
    const std::vector<std::byte> element = to_element(fill.value, to.type);
    place.blame("", [&] { graph.fill_bytes(to.bytes, element); });
  }

  void add(const JobMatmul& step, const Place& place) const {
    Matmul product = step.product;
    product.type = number_type(to_buffer(step.a, buffers), step.a);
    product.result_type = number_type(to_buffer(step.c, buffers), step.c);
    const auto holding = [&](const Value& value, NumberType type) {
      const DeviceBuffer buffer = to_buffer(value, buffers);
      const NumberType found = number_type(buffer, value);
      if (found == type) return buffer.bytes;
      value.place.fail("this buffer must hold {}, not {}", to_string(type), to_string(found));
    };
    const MatmulBuffers operands{
        holding(step.a, product.type), holding(step.b, product.type),
        holding(step.c, *product.result_type),
        step.bias ? holding(*step.bias, *product.result_type) : AnyBuffer()};
    place.blame("", [&] { graph.matmul(product, operands); });
  }

  void add(const JobCopy& copy, const Place& place) const {
    const DeviceBuffer from = to_buffer(copy.from, buffers, copy.count);
    const DeviceBuffer to = to_buffer(copy.to, buffers, copy.count);
    if (from.type != to.type) {
      place.fail("cannot copy {} into a buffer of {}", from.type.name, to.type.name);
    }
    place.blame("", [&] { graph.copy(to.bytes, from.bytes); });
  }
};

}  // namespace

void add_steps(const Job& job, const PlanChoices& forced, const Program& program,
               DeviceBuffers& buffers, Graph& graph) {
  walk(job.steps, Adder{forced, job.plan, program, buffers, graph},
       [&](const auto& a, const auto& b) { std::swap(buffers.at(a), buffers.at(b)); });
}

std::vector<JobStep> write_out_repeats(const std::vector<JobStep>& steps) {
  std::vector<JobStep> all;
  walk(
      steps, [&](const JobStep& step) { all.push_back({step.place, step.work}); },
      [&](const auto& a, const auto& b) { all.back().swaps.push_back({a, b}); });
  return all;
}

std::size_t count_matmuls(const std::vector<JobStep>& steps) {
  std::size_t count = 0;
  walk(
      steps,
      [&](const JobStep& step) { count += std::holds_alternative<JobMatmul>(step.work) ? 1 : 0; },
      [](const auto&, const auto&) {});
  return count;
}

std::map<std::string, std::string> trace_swaps(const std::vector<JobStep>& steps) {
  std::map<std::string, std::string> origins;
  const auto origin = [&](const std::string& name) -> std::string& {
    return origins.try_emplace(name, name).first->second;
  };
  walk(
      steps, [](const JobStep&) {},
      [&](const auto& a, const auto& b) { std::swap(origin(a), origin(b)); });
  return origins;
}

}  // namespace lanewise::cli
