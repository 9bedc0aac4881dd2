#pragma once

// All work reaches a stream's queue through here, so that it can be measured.

#include <functional>

#include "core/device_state.h"
#include "observe/listener.h"

namespace lanewise::observe {

// If a trace is being kept, the commands of `graph` run one by one instead of `enqueue`.
void submit_observed(core::StreamState& stream, const Work& work,
                     const std::function<void()>& enqueue, const backend::Replay* graph = nullptr);

// `enqueue` gives the stream's queue the work.
inline void submit(core::StreamState& stream, const Work& work, const auto& enqueue,
                   const backend::Replay* graph = nullptr) {
  if (is_on()) [[unlikely]]
    return submit_observed(stream, work, enqueue, graph);
  enqueue();
}

inline void transfer(core::StreamState& stream, const backend::CopyCommand& copy) {
  submit(stream, {.kind = Kind::copy, .name = "copy", .bytes = copy.total_bytes()},
         [&] { stream.queue->copy(copy); });
}

inline void transfer(core::StreamState& stream, const backend::FillCommand& fill) {
  submit(stream, {.kind = Kind::fill, .name = "fill", .bytes = fill.total_bytes()},
         [&] { stream.queue->fill(fill); });
}

inline void wait(core::StreamState& stream, const std::shared_ptr<backend::Marker>& marker) {
  submit(stream, {Kind::wait, "wait"}, [&] { stream.queue->wait(marker); });
}

// For work that was refused before it came that far.
void count_refusal(core::DeviceState& device, const Work& work);

}  // namespace lanewise::observe
