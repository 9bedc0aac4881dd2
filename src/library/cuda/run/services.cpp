#include "cuda/run/services.h"

#include "cuda/run/library_call.h"
#include "cuda/run/queue.h"

namespace lanewise::cuda {
namespace {

using backend::StreamKind;

struct ProgramDriver {
  const SharedLibrary& library = driver().library;

  Result (*set_current)(ContextHandle) = library["cuCtxSetCurrent"];
  Result (*synchronize)() = library["cuCtxSynchronize"];
  Result (*uuid)(char*, int device) = library["cuDeviceGetUuid_v2"];
  Result (*memory_info)(std::size_t* free, std::size_t* total) = library["cuMemGetInfo_v2"];
  Result (*stream_create)(StreamHandle*, unsigned, int) = library["cuStreamCreateWithPriority"];
  Result (*stream_set)(void*, int, const void*) = library["cuStreamSetAttribute"];
  Result (*register_host)(void*, std::size_t, unsigned) = library["cuMemHostRegister_v2"];
  Result (*unregister_host)(void*) = library["cuMemHostUnregister"];
  Result (*prefetch)(const void*, std::size_t, int, void*) = library["cuMemPrefetchAsync"];
  Result (*advise)(const void*, std::size_t, int, int) = library["cuMemAdvise"];
  Result (*can_reach)(int*, int device, int peer) = library["cuDeviceCanAccessPeer"];
  Result (*enable_peer)(ContextHandle, unsigned) = library["cuCtxEnablePeerAccess"];
  Result (*disable_peer)(ContextHandle) = library["cuCtxDisablePeerAccess"];
};

class GpuServices final : public backend::Services {
 public:
  GpuServices(Context& context, int device) : context_(context), device_(device) {}

  void make_current() override {
    context_.check(api_.set_current(context_.handle()), "choose the GPU");
  }
  void synchronize() override { call("wait for the GPU", api_.synchronize); }
  int attribute(int which) override {
    return context_.attribute(static_cast<DeviceAttribute>(which));
  }
  std::array<char, 16> uuid() override {
    std::array<char, 16> bytes{};
    context_.check(api_.uuid(bytes.data(), device_), "read the GPU's properties");
    return bytes;
  }
  std::size_t free_bytes() override {
    std::size_t free = 0;
    std::size_t total = 0;
    call("measure free memory", api_.memory_info, &free, &total);
    return free;
  }
  std::size_t limit(int which) override {
    std::size_t value = 0;
    call("read a limit", context_.api.limit_get, &value, static_cast<Limit>(which));
    return value;
  }
  void set_limit(int which, std::size_t value) override {
    call("set a limit", context_.api.limit_set, static_cast<Limit>(which), value);
  }
  void reset_persisting_cache() override { call("reset the cache", context_.api.reset_persisting); }

  NativeQueue create_queue(StreamKind kind, int priority) override {
    StreamHandle stream = legacy_stream();
    if (kind != StreamKind::legacy) {
      call("create a stream", api_.stream_create, &stream, kind == StreamKind::non_blocking,
           priority);
    }
    return {cuda::create_queue(context_, stream), stream};
  }
  int greatest_priority() override {
    int least = 0;
    int greatest = 0;
    call("read the range of priorities", context_.api.priority_range, &least, &greatest);
    return greatest;
  }
  void set_stream_attribute(void* stream, int which, const void* value) override {
    call("set a stream's attribute", api_.stream_set, stream, which, value);
  }
  std::shared_ptr<backend::LibraryCall> capture(void* stream,
                                                const std::function<void()>& submit) override {
    const Context::Scope scope(context_);
    return std::make_shared<CapturedCall>(
        context_, capture_work(context_, static_cast<StreamHandle>(stream), submit));
  }

  void register_host(void* address, std::size_t bytes, unsigned flags) override {
    call("register memory", api_.register_host, address, bytes,
         flags | static_cast<unsigned>(HostFlags::portable_and_mapped));
  }
  void unregister_host(void* address) noexcept override {
    const Context::Scope scope(context_);
    api_.unregister_host(address);
  }
  void prefetch(const void* address, std::size_t bytes, int device, void* stream) override {
    call("prefetch memory", api_.prefetch, address, bytes, device, stream);
  }
  void advise(const void* address, std::size_t bytes, int advice, int device) override {
    call("advise on memory", api_.advise, address, bytes, advice, device);
  }

  bool can_reach(Services& peer) override {
    int answer = 0;
    context_.check(api_.can_reach(&answer, device_, static_cast<GpuServices&>(peer).device_),
                   "ask about a peer");
    return answer != 0;
  }
  void set_peer_access(Services& peer, bool is_enabled) override {
    ContextHandle other = static_cast<GpuServices&>(peer).context_.handle();
    if (is_enabled) return call("enable peer access", api_.enable_peer, other, 0);
    call("disable peer access", api_.disable_peer, other);
  }

 private:
  void call(std::string_view action, auto function, auto... arguments) {
    const Context::Scope scope(context_);
    context_.check(function(arguments...), action);
  }

  const ProgramDriver api_;
  Context& context_;
  const int device_;
};

}  // namespace

std::unique_ptr<backend::Services> create_services(Context& context, int device) {
  return std::make_unique<GpuServices>(context, device);
}

}  // namespace lanewise::cuda
