#include "raw/stream.h"

#include <cstring>

#include "backend/shared_host.h"
#include "core/loaded_variant.h"
#include "core/submit.h"
#include "cpu/audit/timeline.h"
#include "cpu/run/audited_queue.h"
#include "cpu/run/device_printf.h"
#include "raw/capture.h"
#include "raw/function.h"
#include "window/settings.h"
#include "window/watchdog.h"
#include "window/window.h"

namespace lanewise::raw {
namespace {

using backend::CopyCommand;
using backend::FillCommand;
using backend::StreamKind;
using core::Access;
using window::Pace;

// A larger copy from the host's ordinary memory waits for its stream, as it does on a GPU.
constexpr std::size_t most_staged_bytes = 4 << 20;

std::atomic<std::uint64_t> streams_made = 0;
std::atomic<int> signalling_streams = 0;

lanewise::Stream open(const Device& device, StreamKind kind, int priority, void*& native) {
  if (device.is_audited) {
    backend::Backend& backend = Access::state(device.handle).backend();
    return Access::state(device.handle)
        .open_stream(cpu::audit_queue(backend.create_queue(), backend.addresses()));
  }
  if (!device.services) return device.handle.create_stream();
  auto [queue, stream] = device.services->create_queue(kind, priority);
  native = stream;
  return Access::state(device.handle).open_stream(std::move(queue));
}

// The host has waited for work, and so sees what it printed and whether it faulted.
void observe_results(Device& device, backend::Queue& queue,
                     const backend::Marker* until = nullptr) {
  if (device.is_audited) {
    cpu::note_seen(queue, until);
    cpu::audit::guard_host(cpu::audit::HostStack::here());
  }
  cpu::release_printed_text();
  try {
    queue.report_fault();
  } catch (const DeviceError& error) {
    throw Refusal{device.note_fault(error)};
  }
  device.check();
}

bool is_in_device_memory(const void* address) {
  const std::optional<Place> place = locate(address);
  return place && place->memory == Memory::device;
}

}  // namespace

KernelLaunch describe_launch(Function& function, const LaunchConfig& config,
                             const void* const* values) {
  function.check_shape(config);
  KernelLaunch launch{&function, config,
                      std::vector<std::byte>(function.signature().argument_bytes)};
  function.pack(values, launch.arguments.data());
  return launch;
}

Stream::Stream(Device& device, StreamKind kind, int priority)
    : device(device),
      kind(kind),
      priority(priority),
      id(++streams_made),
      handle_(open(device, kind, priority, native_)),
      state_(Access::state(handle_)),
      window_(window::mode() == window::Mode::off ? nullptr
                                                  : std::make_shared<window::Window>(handle_)) {
  if (window_) window::watch(window_);
}

void Stream::release(Pace pace) {
  if (window_) window_->release(pace);
}

void Stream::follow(Stream& other, Pace pace) {
  if (other.window_ && other.window_->holds_work()) other.release(pace);
  // The driver orders a GPU's streams.
  if (!device.services && (device.is_audited || !other.is_idle()))
    observe::wait(state_, other.state_.queue->record(false));
}

void Stream::follow_related_streams(Pace pace) {
  if (kind == StreamKind::legacy) Capture::forbid_legacy_stream(device);
  if (device.services && window::count_holding() == 0) return;
  if (kind == StreamKind::blocking) {
    follow(device.legacy_stream(), pace);
  } else if (kind == StreamKind::legacy && device.has_blocking_streams()) {
    for (const auto& stream : device.streams()) {
      if (stream->kind == StreamKind::blocking) follow(*stream, pace);
    }
  }
}

core::StreamState& Stream::begin_work(Pace pace) {
  follow_related_streams(pace);
  release(pace);
  return state_;
}

bool Stream::may_fuse() const { return window_ && signalling_streams == int{has_signalled_}; }

void Stream::note_signal() {
  if (!window_ || has_signalled_.exchange(true)) return;
  ++signalling_streams;
  // One that signals itself may be waiting for this one.
  for (const auto& other : device.streams()) {
    if (other->has_signalled_ || !other->window_->has_met_trace()) continue;
    other->release(Pace::at_once);
    if (!other->is_idle()) observe::wait(begin_work(), other->state_.queue->record(false));
  }
}

bool Stream::hold(const auto&... work) {
  if (!may_fuse() || backend::does_work_block()) return false;
  follow_related_streams(Pace::at_once);
  return window_->take(work...);
}

void Stream::launch(Function& function, const LaunchConfig& config, const void* const* values) {
  function.check_shape(config);
  alignas(64) std::array<std::byte, core::max_argument_bytes> packed;
  function.pack(values, packed.data());
  core::LoadedVariant& variant = function.variant(config, packed.data());
  if (function.outline().kernel->info().code.may_signal && !has_signalled_) note_signal();
  if (hold(window::Entry::Launch{&function.outline(), &variant, config}, packed.data())) return;
  variant.submit(begin_work(), config, variant.complete(packed.data()));
  if (backend::does_work_block()) drain();
}

void Stream::submit(Work work, std::any description, Pace pace) {
  if (is_captured_) return Capture::add(*this, std::move(work), std::move(description));
  std::visit(
      [&]<class Kind>(const Kind& each) {
        if constexpr (std::is_same_v<Kind, Allocate>) {
          require(hand_out(each.block));
        } else if constexpr (std::is_same_v<Kind, Release>) {
          // The memory is reused only after the work that was submitted until now.
          require(take_back(each.address) != nullptr);
        } else if constexpr (requires { this->run(each); }) {
          if constexpr (std::is_same_v<Kind, CopyCommand> || std::is_same_v<Kind, FillCommand>) {
            if (hold(each)) return;
          }
          begin_work(pace);
          run(each);
          if (backend::does_work_block()) drain();
        } else {
          throw InternalError("only a graph holds such work");
        }
      },
      work);
}

// A GPU's driver has finished with the host's ordinary memory when the call returns. So must we.
void Stream::run(const CopyCommand& copy) {
  const std::size_t bytes = copy.total_bytes();
  const auto enqueue = [&](const CopyCommand& command) {
    observe::transfer(state_, command);
    note_write(device, copy);
  };
  // A copy between GPUs comes after the work of both.
  if (Device::all().size() > 1) window::release_all();
  const bool is_to_host = !device.services && !locate(copy.to);
  const bool is_from_host = !device.services && !locate(copy.from);
  if (is_from_host && !is_to_host && bytes == copy.bytes && bytes <= most_staged_bytes &&
      !is_idle()) {
    const AnyBuffer staged = device.handle.allocate(bytes);
    std::memcpy(staged.address(), copy.from, bytes);
    return enqueue({copy.to, staged.address(), bytes});
  }
  enqueue(copy);
  // A GPU may not have stored an upload by then, so it must not count as a wait.
  if (device.is_audited && is_from_host && !is_to_host) return state_.queue->drain();
  if (is_to_host || is_from_host) drain();
}

void Stream::run(const FillCommand& fill) {
  observe::transfer(state_, fill);
  note_write(fill.to, /*is_repeated=*/false);
}

void Stream::run(const HostCall& call) {
  state_.queue->call([function = call.function] {
    cpu::release_printed_text();
    function();
  });
}

void Stream::run(const LibraryWork& library) {
  observe::submit(state_, {observe::Kind::library, library.command.call->name},
                  [&] { state_.queue->call_library(library.command); });
}

void Stream::admit(const char* name, const std::function<void()>& enqueue) {
  if (!is_captured_) return observe::submit(begin_work(), {observe::Kind::library, name}, enqueue);
  std::shared_ptr<backend::LibraryCall> call;
  try {
    call = device.services->capture(native_, enqueue);
  } catch (const DeviceError&) {
    Capture::spoil(*this, Status::capture_unsupported);
  }
  call->name = name;
  submit(LibraryWork{&device, {std::move(call)}});
}

void Stream::transfer(const Work& work) {
  if (is_captured_) Capture::spoil(*this, Status::capture_unsupported);
  const auto* copy = std::get_if<CopyCommand>(&work);
  const bool is_to_device = is_in_device_memory(copy ? copy->to : std::get<FillCommand>(work).to);
  // As in CUDA, an upload from pageable memory waits for earlier work, but not for its own end.
  if (copy && is_to_device && device.services && !locate(copy->from) &&
      !state_.device.backend().can_reach(copy->from)) {
    synchronize();
    return submit(work);
  }
  const bool waits = !is_to_device || (copy && !is_in_device_memory(copy->from));
  submit(work, {}, waits ? Pace::before_waiting : Pace::at_once);
  if (waits) drain();
}

bool Stream::is_idle() { return !(window_ && window_->holds_work()) && state_.queue->is_idle(); }

void Stream::abandon() {
  if (device.is_audited) cpu::note_seen(*state_.queue);
}

bool Stream::query() {
  if (is_captured_) Capture::spoil(*this, Status::capture_unsupported);
  release(Pace::at_once);
  if (!is_idle()) return false;
  if (kind == StreamKind::legacy) {
    for (const auto& stream : device.streams()) {
      if (stream->kind == StreamKind::blocking && !stream->is_idle()) return false;
    }
    if (device.is_audited) follow_related_streams(Pace::at_once);
  }
  observe_results(device, *state_.queue);
  return true;
}

void Stream::synchronize() {
  if (is_captured_) Capture::spoil(*this, Status::capture_unsupported);
  if (kind == StreamKind::legacy) follow_related_streams(Pace::before_waiting);
  drain();
}

void Stream::drain() {
  release(Pace::before_waiting);
  state_.queue->drain();
  state_.device.reclaimer().collect();
  observe_results(device, *state_.queue);
}

Event::Point Event::point(Pace pace) {
  std::unique_lock lock(mutex_);
  Point now = point_;
  lock.unlock();
  if (!now.later_marker) return now;
  if (const auto window = now.window.lock()) window->release(pace);
  now.marker = *now.later_marker;
  return now;
}

Event::Point Event::point_outside_capture(Pace pace) {
  Point now = point(pace);
  require(!now.capture, Status::captured_event);
  return now;
}

void Event::move_to(Point point) {
  const std::scoped_lock lock(mutex_);
  std::swap(point_, point);  // the old one ends after the lock
}

void Event::record(Stream& stream, bool is_external) {
  require(&stream.device == &device, Status::invalid_handle);
  const std::shared_ptr<backend::Queue>& queue = stream.state_.queue;
  if (!stream.is_captured() && stream.window_ && stream.window_->holds_work()) {
    stream.follow_related_streams(Pace::at_once);
    const auto marker = std::make_shared<std::shared_ptr<backend::Marker>>();
    stream.window_->follow_with([=, is_timed = is_timed] { *marker = queue->record(is_timed); });
    move_to({.queue = queue, .window = stream.window_, .later_marker = marker});
  } else if (!stream.is_captured()) {
    stream.begin_work();
    move_to({queue->record(is_timed), queue});
  } else if (is_external) {
    stream.submit(RecordEvent{shared_from_this()});
  } else {
    Capture::record(stream, *this);
  }
}

void Event::hold_up(Stream& stream, bool is_external) {
  if (is_external && stream.is_captured()) return stream.submit(WaitForEvent{shared_from_this()});
  const Point now = point();
  if (now.capture) return Capture::join(stream, now.capture, now.nodes);
  if (!now.marker) return;
  if (stream.is_captured()) Capture::spoil(stream, Status::capture_isolation);
  observe::wait(stream.begin_work(), now.marker);
}

bool Event::query() {
  const Point now = point_outside_capture();
  if (!now.marker) return true;
  if (!now.marker->is_reached()) return false;
  observe_results(device, *now.queue, now.marker.get());
  return true;
}

void Event::synchronize() {
  const Point now = point_outside_capture(Pace::before_waiting);
  if (!now.marker) return;
  now.marker->wait();
  observe_results(device, *now.queue, now.marker.get());
}

float Event::milliseconds_since(Event& start) {
  const Point from = start.point_outside_capture();
  const Point to = point_outside_capture();
  require(is_timed && start.is_timed && from.marker && to.marker && &start.device == &device,
          Status::invalid_handle);
  require(from.marker->is_reached() && to.marker->is_reached(), Status::not_ready);
  return static_cast<float>(to.marker->milliseconds_since(*from.marker));
}

}  // namespace lanewise::raw
