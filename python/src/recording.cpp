#include "recording.h"

#include <fmt/format.h>

#include <list>

namespace lanewise::python {
namespace {

// The innermost comes first.
thread_local std::list<Recording> recordings;
// In all threads. While it is 0, a launch need not reach thread-local storage.
int recording_count = 0;

}  // namespace

Recording::Recording(GraphWithArrays& graph, const std::optional<Stream>& stream)
    : stream_(stream.value_or(graph.graph.device().default_stream())),
      takes_all_streams_(!stream),
      operands_(graph.operands),
      diversion_(graph.graph.start_recording(stream_)) {}

void Recording::begin(GraphWithArrays graph, const std::optional<Stream>& stream) {
  recordings.push_front(Recording(graph, stream));
  ++recording_count;
}

void Recording::end(const GraphWithArrays& graph) {
  if (recordings.empty() || recordings.front().operands_ != graph.operands) {
    throw UsageError("recordings must end in the thread that began them, the latest first");
  }
  recordings.pop_front();
  --recording_count;
}

const Recording* Recording::innermost() {
  return recordings.empty() ? nullptr : &recordings.front();
}

const Recording* Recording::find(const Device& device, nb::handle stream) {
  if (recording_count == 0) return nullptr;
  for (const Recording& recording : recordings) {
    if (recording.stream_.device() != device) continue;
    if (stream.is_none() || recording.takes_all_streams_ ||
        to_stream(device, stream) == recording.stream_) {
      return &recording;
    }
  }
  if (recordings.empty() || !stream.is_none()) return nullptr;
  throw UsageError(fmt::format("the work is for {}, but the graph being recorded is for {}",
                               device.id(), recordings.front().stream_.device().id()));
}

void submit_or_record(nb::handle stream, const std::function<Submit(Operands&)>& prepare) {
  const auto& chosen = nb::cast<const Stream&>(stream);
  if (const Recording* recording = Recording::find(chosen.device(), stream)) {
    return prepare(recording->operands())(recording->stream());
  }
  Operands operands;
  const Submit submit = prepare(operands);
  Placement(chosen, operands.owners.now()).submit(submit);
}

}  // namespace lanewise::python
