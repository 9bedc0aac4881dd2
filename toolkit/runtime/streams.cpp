// Streams and events.

#include "raw/capture.h"
#include "runtime/call.h"

namespace lanewise::runtime {
namespace {

using backend::StreamKind;

// Hints that the program may read back.
struct StreamAttributes {
  std::mutex mutex;
  std::map<std::pair<std::uint64_t, cudaStreamAttrID>, cudaStreamAttrValue> by_stream;
};

StreamAttributes& attributes() {
  static auto& instance = *new StreamAttributes;
  return instance;
}

// Destructors that run after a thread's may still use its streams, which are then made anew.
raw::Stream& threads_stream(raw::Device& device) {
  using Streams = std::map<int, std::shared_ptr<raw::Stream>>;
  static thread_local Streams* streams = nullptr;
  static thread_local const struct Owner {
    ~Owner() { delete std::exchange(streams, nullptr); }
  } owner;
  if (!streams) streams = new Streams;
  std::shared_ptr<raw::Stream>& stream = (*streams)[device.ordinal];
  if (!stream) stream = device.create_stream(StreamKind::blocking);
  return *stream;
}

int greatest_priority(const raw::Device& device) {
  constexpr int on_most_gpus = -5;
  return device.services ? device.services->greatest_priority() : on_most_gpus;
}

cudaError_t query(const auto& is_done) {
  bool answer = false;
  const cudaError_t error = call([&] { answer = is_done(); });
  return error == cudaSuccess && !answer ? cudaErrorNotReady : error;
}

}  // namespace

thread_local bool is_default_per_thread = false;

raw::Stream& stream_at(cudaStream_t handle) {
  if (!handle) handle = is_default_per_thread ? cudaStreamPerThread : cudaStreamLegacy;
  if (handle == cudaStreamLegacy) return current_device().legacy_stream();
  if (handle == cudaStreamPerThread) return threads_stream(current_device());
  raw::Stream& stream = *Handles<raw::Stream>::at(handle);
  stream.device.check();
  return stream;
}

std::shared_ptr<raw::Event> event_at(cudaEvent_t handle) {
  std::shared_ptr<raw::Event> event = Handles<raw::Event>::at(handle);
  event->device.check();
  return event;
}

}  // namespace lanewise::runtime

using namespace lanewise;
using namespace lanewise::runtime;

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return call([&] {
    if (least) *least = 0;
    if (greatest) *greatest = greatest_priority(current_device());
  });
}

// On a GPU the handle is the driver's, so that other libraries can use it.
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return call([&] {
    require(stream && flags <= cudaStreamNonBlocking);
    raw::Device& device = current_device();
    const auto made = device.create_stream(
        flags == cudaStreamNonBlocking ? StreamKind::non_blocking : StreamKind::blocking,
        priority >= 0 ? 0 : std::max(priority, greatest_priority(device)));
    *stream = Handles<raw::Stream>::add<cudaStream_t>(made, made->native_handle());
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, 0); }

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call([&] { Handles<raw::Stream>::take(stream); });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return call([&] { at(flags) = stream_at(stream).kind == StreamKind::non_blocking; });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return call([&] { at(priority) = stream_at(stream).priority; });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return call([&] { at(device) = stream_at(stream).device.ordinal; });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return call([&] { at(id) = stream_at(stream).id; });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID attribute,
                                   const cudaStreamAttrValue* value) {
  return call([&] {
    const raw::Stream& queue = stream_at(stream);
    require(value && (attribute == cudaStreamAttributeAccessPolicyWindow ||
                      attribute == cudaStreamAttributeSynchronizationPolicy ||
                      attribute == cudaStreamAttributePriority));
    if (backend::Services* services = queue.device.services) {
      services->set_stream_attribute(queue.native_handle(), attribute, value);
    }
    const std::scoped_lock lock(attributes().mutex);
    attributes().by_stream[{queue.id, attribute}] = *value;
  });
}

cudaError_t cudaStreamGetAttribute(cudaStream_t stream, cudaStreamAttrID attribute,
                                   cudaStreamAttrValue* value) {
  return call([&] {
    const raw::Stream& queue = stream_at(stream);
    at(value) = {};
    if (attribute == cudaStreamAttributePriority) value->priority = queue.priority;
    const std::scoped_lock lock(attributes().mutex);
    const auto set = attributes().by_stream.find({queue.id, attribute});
    if (set != attributes().by_stream.end()) *value = set->second;
  });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return query([&] { return stream_at(stream).query(); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call([&] { stream_at(stream).synchronize(); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return call([&] {
    require(flags <= cudaEventWaitExternal);
    event_at(event)->hold_up(stream_at(stream), flags == cudaEventWaitExternal);
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return call([&] {
    require(function != nullptr);
    stream_at(stream).submit(raw::HostCall{[=] { function(data); }},
                             cudaHostNodeParams{function, data});
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
                                  unsigned flags) {
  return call([&] {
    require(callback && flags == 0);
    raw::Stream& queue = stream_at(stream);
    if (queue.is_captured()) raw::Capture::spoil(queue, Status::capture_unsupported);
    queue.submit(raw::HostCall{[=, &device = queue.device] {
      callback(stream, static_cast<cudaError_t>(device.fault()), data);
    }});
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return call([&] {
    require(event && flags < 2 * cudaEventInterprocess);
    *event = Handles<raw::Event>::add<cudaEvent_t>(
        std::make_shared<raw::Event>(current_device(), (flags & cudaEventDisableTiming) == 0));
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call([&] { Handles<raw::Event>::take(event); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return call([&] {
    require(flags <= cudaEventRecordExternal);
    event_at(event)->record(stream_at(stream), flags == cudaEventRecordExternal);
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, 0);
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return query([&] { return event_at(event)->query(); });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call([&] { event_at(event)->synchronize(); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return call([&] { at(milliseconds) = event_at(end)->milliseconds_since(*event_at(start)); });
}

cudaError_t cudaIpcGetEventHandle(cudaIpcEventHandle_t*, cudaEvent_t) { return lacking(__func__); }
cudaError_t cudaIpcOpenEventHandle(cudaEvent_t*, cudaIpcEventHandle_t) { return lacking(__func__); }
