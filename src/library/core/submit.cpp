#include "core/submit.h"

#include <algorithm>
#include <utility>

#include "observe/host_range.h"

namespace lanewise::observe {
namespace {

using backend::Command;
using core::StreamState;

Listeners listeners_for(core::DeviceState& device, Kind kind) {
  Listeners interested = listeners();
  std::erase_if(interested.all, [&](const auto& each) { return !each->wants(device, kind); });
  return interested;
}

// A marker costs a GPU microseconds, so work that queues up behind other work starts at its end.
std::shared_ptr<backend::Marker> mark_start(StreamState& stream) {
  auto marker = std::exchange(stream.watch.last_end, nullptr);
  return marker && !marker->is_reached() ? marker : stream.queue->record(true);
}

void measure(StreamState& stream, Sample& sample, const std::function<void()>& enqueue) {
  sample.start = mark_start(stream);
  stream.queue->start_tally();
  try {
    enqueue();
  } catch (...) {
    stream.queue->finish_tally();
    throw;
  }
  sample.tally = stream.queue->finish_tally();
  sample.end = stream.watch.last_end = stream.queue->record(true);
}

Work describe(const Command& command) {
  if (const auto* launch = std::get_if<backend::LaunchCommand>(&command.work)) {
    return {Kind::launch, launch->code->name, launch->config, 0, launch->estimate};
  }
  if (const auto* copy = std::get_if<backend::CopyCommand>(&command.work)) {
    return {.kind = Kind::copy, .name = "copy", .bytes = copy->total_bytes()};
  }
  if (std::holds_alternative<backend::ProductCommand>(command.work))
    return {Kind::matmul, "matmul"};
  if (const auto* library = std::get_if<backend::LibraryCommand>(&command.work)) {
    return {Kind::library, library->call->name};
  }
  const auto& fill = std::get<backend::FillCommand>(command.work);
  return {.kind = Kind::fill, .name = "fill", .bytes = fill.total_bytes()};
}

// A replay of its own can run any command, but takes a GPU far longer to make than a launch.
void measure_step(StreamState& stream, Sample& step, const Command& command) {
  const auto* launch = std::get_if<backend::LaunchCommand>(&command.work);
  if (launch && !launch->persisting) {
    return measure(stream, step, [&] {
      stream.queue->launch(*launch->code, launch->config, launch->arguments.span());
    });
  }
  const auto replay = stream.device.backend().create_replay(
      std::make_shared<const std::vector<Command>>(1, Command{command.work}));
  measure(stream, step, [&] { stream.queue->replay(*replay); });
}

void measure_steps(StreamState& stream, Sample& graph, const std::vector<Command>& commands) {
  graph.start = stream.watch.last_end = mark_start(stream);
  for (const Command& command : commands) {
    graph.steps.push_back(
        std::make_unique<Sample>(describe(command), stream.device, stream.number));
    measure_step(stream, *graph.steps.back(), command);
  }
  graph.end = stream.watch.last_end;
}

}  // namespace

void submit_observed(StreamState& stream, const Work& work, const std::function<void()>& enqueue,
                     const backend::Replay* graph) {
  const NvtxRange range(work.name);
  const Listeners listeners = listeners_for(stream.device, work.kind);
  const std::scoped_lock lock(stream.watch.mutex);
  // Before a listener came, work may have passed unseen.
  const bool may_have_missed_work =
      std::exchange(stream.watch.subscriptions, listeners.subscriptions) != listeners.subscriptions;
  if (may_have_missed_work || listeners.all.empty()) stream.watch.last_end = nullptr;
  // Captured work does not run now, and asking about its markers would spoil the capture.
  if (listeners.all.empty() || stream.queue->is_captured()) return enqueue();

  const auto sample = std::make_shared<Sample>(work, stream.device, stream.number);
  const auto publish = [&] {
    for (const auto& listener : listeners.all) listener->add_sample(sample);
  };
  try {
    if (graph && std::ranges::any_of(listeners.all, &Listener::wants_steps)) {
      measure_steps(stream, *sample, *graph->commands());
    } else {
      measure(stream, *sample, enqueue);
    }
  } catch (const Error&) {
    publish();
    throw;
  }
  publish();
}

void count_refusal(core::DeviceState& device, const Work& work) {
  if (!is_on()) return;
  const auto sample = std::make_shared<Sample>(work, device, 0);
  for (const auto& listener : listeners_for(device, work.kind).all) listener->add_sample(sample);
}

}  // namespace lanewise::observe
