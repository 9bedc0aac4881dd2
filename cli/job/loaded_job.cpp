#include "job/loaded_job.h"

#include <set>

#include "io/npy.h"
#include "job/stopwatch.h"

namespace lanewise::cli {
namespace {

// Naming the templates at once saves parsing the source again for each.
Program compile_job(const Job& job, const Target& target) {
  std::set<std::string> templates;
  for (const JobLaunch& launch : job.launches) {
    if (launch.kernel.find('<') != std::string::npos) templates.insert(launch.kernel);
  }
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

Kernel find_kernel(const Program& program, const JobLaunch& launch) try {
  return launch.kernel_place.blame("", [&] { return program.kernel(launch.kernel); });
} catch (const CompileError& error) {
  launch.kernel_place.fail("cannot instantiate '{}':\n{}", launch.kernel, error.what());
}

// Refuses before anything is read or touched.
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

}  // namespace

LoadedJob::LoadedJob(Job job, const Target& target)
    : job_(std::move(job)), device_(target.open_device()) {
  check_buffers_fit(job_, device_);

  const Stopwatch parsing;
  const Program program = compile_job(job_, target);
  prepare_ms_ = parsing.milliseconds();

  load_buffers();

  const Stopwatch generating;
  for (const JobLaunch& launch : job_.launches) launches_.push_back(prepare(program, launch));
  prepare_ms_ += generating.milliseconds();

  load_symbols(program);
}

void LoadedJob::load_buffers() {
  for (const auto& [name, buffer] : job_.buffers) {
    const Contents& contents = buffer.contents;
    buffers_[name] = buffer.place.blame(fmt::format("buffer '{}'", name), [&] {
      return contents.file ? device_.upload_bytes(read_npy(*contents.file).data)
                           : device_.zero_bytes(contents.layout.bytes());
    });
  }
}

void LoadedJob::load_symbols(const Program& program) const {
  for (const auto& [name, symbol] : job_.symbols) {
    const auto& [layout, file] = symbol.contents;
    const AnyBuffer storage =
        symbol.place.blame("", [&] { return program.symbol(name).reinterpret({}); });
    if (storage.size_bytes() < layout.bytes()) {
      symbol.place.fail("symbol '{}' holds {} bytes, but {} has {}", name, storage.size_bytes(),
                        layout.to_string(), layout.bytes());
    }
    symbol.place.blame("", [&] {
      storage.slice(0, layout.bytes()).write_bytes((file ? read_npy(*file) : Array(layout)).data);
    });
  }
}

Launch LoadedJob::prepare(const Program& program, const JobLaunch& launch) const {
  const Kernel kernel = find_kernel(program, launch);
  std::vector<Argument> arguments;
  arguments.reserve(launch.arguments.size());
  for (const Value& value : launch.arguments) {
    arguments.push_back(to_argument(value, job_, buffers_));
  }
  const LaunchConfig config{launch.grid, launch.block, launch.shared_bytes};
  return launch.place.blame("",
                            [&] { return kernel.prepare(config, Kernel::Arguments(arguments)); });
}

void LoadedJob::run() const {
  const Stream& stream = device_.default_stream();
  for (const Launch& launch : launches_) launch.run(stream);
  stream.synchronize();
}

void LoadedJob::run_one_by_one() const {
  for (std::size_t i = 0; i < launches_.size(); ++i) {
    try {
      launches_[i].run();
      device_.synchronize();
    } catch (const DeviceError& error) {
      throw DeviceError(fmt::format("{}: {}", job_.launches[i].place.to_string(), error.what()));
    }
  }
}

Array LoadedJob::download(const std::string& buffer) const {
  Array array(job_.buffers.at(buffer).contents.layout);
  buffers_.at(buffer).read_bytes(array.data);
  return array;
}

}  // namespace lanewise::cli
