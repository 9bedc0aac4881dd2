#include "job/loaded_job.h"

#include <set>

#include "job/add_steps.h"
#include "job/load_data.h"
#include "job/stopwatch.h"

namespace lanewise::cli {
namespace {

void find_templates(const std::vector<JobStep>& steps, std::set<std::string>& templates) {
  for (const JobStep& step : steps) {
    if (const auto* inner = std::get_if<std::vector<JobStep>>(&step.work)) {
      find_templates(*inner, templates);
    } else if (const auto* launch = std::get_if<JobLaunch>(&step.work)) {
      if (launch->kernel.find('<') != std::string::npos) templates.insert(launch->kernel);
    }
  }
}

// A fault names its kernel, which may be a fused one. This adds the job's lines that launch it.
std::string with_launch_lines(std::string fault, const Job& job, const Executable& executable) {
  const std::vector<JobStep> steps = write_out_repeats(job.steps);
  if (executable.originals().size() != steps.size()) return fault;
  std::map<std::size_t, const JobStep*> by_line;
  for (const Operation& operation : executable.operations()) {
    if (fault.find(fmt::format("'{}'", operation.name)) == std::string::npos) continue;
    for (const std::size_t node : operation.originals)
      by_line[steps[node].place.line] = &steps[node];
  }
  if (fault.ends_with('\n')) fault.pop_back();
  for (const auto& [line, step] : by_line) {
    if (const auto* launch = std::get_if<JobLaunch>(&step->work)) {
      fault +=
          fmt::format("\n{}: note: '{}' is launched here", step->place.to_string(), launch->kernel);
    }
  }
  return fault;
}

}  // namespace

// Naming the templates at once saves parsing the source again for each.
Program compile_job(const Job& job, const Target& target) {
  if (job.sources.empty()) return target.open_device().compile("");
  std::set<std::string> templates;
  find_templates(job.steps, templates);
  CompileOptions options{.flags = job.options,
                         .name_expressions = {templates.begin(), templates.end()},
                         .directory = job.folder};
  try {
    return target.compile(job.sources, options);
  } catch (const CompileError&) {
    if (templates.empty()) throw;
  }
  // If a name is at fault, looking each up alone blames it on its line of the job.
  options.name_expressions.clear();
  return target.compile(job.sources, options);
}

void check_buffers_fit(const Job& job, const Device& device) {
  const std::size_t capacity = device.properties().memory_bytes;
  std::size_t used = 0;
  for (const auto& [name, buffer] : job.buffers) {
    const Layout& layout = buffer.contents.layout;
    used += layout.bytes();
    if (used > capacity) {
      buffer.place.fail(
          "buffer '{}', {}, is too large: with it the job needs {} bytes of memory, and {} has {}",
          name, layout.to_string(), used, device.id(), capacity);
    }
  }
}

LoadedJob::LoadedJob(Job job, const Target& target)
    : job_(std::move(job)), device_(target.open_device()) {
  check_buffers_fit(job_, device_);

  device_.allocate(1);  // opens a GPU, which is no part of preparing code
  const Stopwatch parsing;
  const Program program = compile_job(job_, target);
  prepare_ms_ = parsing.milliseconds();

  Graph graph(device_);
  buffers_ = load_data(job_, program, graph, target.fuse && !target.check);

  const Stopwatch generating;
  add_steps(job_, target.forced_plan(), program, buffers_, graph);
  executable_ = graph.compile({.fuse = target.fuse});
  prepare_ms_ += generating.milliseconds();
}

void LoadedJob::run() const {
  const Stream& stream = device_.default_stream();
  try {
    executable_->run(stream);
    stream.synchronize();
  } catch (const DeviceError& fault) {
    throw DeviceError(with_launch_lines(fault.what(), job_, *executable_));
  }
}

Array LoadedJob::download(const std::string& name, const JobBuffer& result) const {
  Array array(result.contents.layout);
  buffers_.at(name).bytes.slice(0, array.data.size()).read_bytes(array.data);
  return array;
}

}  // namespace lanewise::cli
