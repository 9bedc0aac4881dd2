// Devices and contexts. A device's contexts share its memory and its streams, and the runtime's
// current device is that of the current context.

#include <fmt/format.h>

#include "driver/call.h"

namespace lanewise::driver {
namespace {

using Contexts = runtime::Handles<CUctx_st, Status::invalid_context>;

// Other threads may have a context on their stacks when it is destroyed, so its memory stays.
CUcontext create(raw::Device& device, bool is_primary, unsigned flags = 0) {
  static auto& mutex = *new std::mutex;
  static auto& all = *new std::vector<std::shared_ptr<CUctx_st>>;
  const std::scoped_lock lock(mutex);
  return Contexts::add<CUcontext>(
      all.emplace_back(std::make_shared<CUctx_st>(device, is_primary, flags)));
}

CUctx_st& primary(int ordinal) {
  static const auto& contexts = *[] {
    auto made = std::make_unique<std::vector<CUcontext>>();
    for (raw::Device* device : raw::Device::all()) made->push_back(create(*device, true));
    return made.release();
  }();
  return *contexts[raw::Device::at(ordinal).ordinal];
}

// It has no destructor, because a program's static objects use contexts too.
class Stack {
 public:
  // The runtime may have chosen another device meanwhile.
  CUcontext top() {
    const raw::Device* device = runtime::device_if_chosen();
    if (!device) return nullptr;
    if (size_ == 0 || &contexts_[size_ - 1]->device != device) {
      size_ = std::max<size_t>(size_, 1);
      contexts_[size_ - 1] = &primary(device->ordinal);
    }
    return contexts_[size_ - 1];
  }

  void push(CUctx_st& context) {
    top();
    if (size_ == contexts_.size()) lack(fmt::format("a stack of more than {} contexts", size_));
    contexts_[size_++] = &context;
    runtime::choose_device(&context.device);
  }

  CUcontext pop() {
    CUcontext popped = top();
    if (popped) runtime::choose_device(--size_ == 0 ? nullptr : &contexts_[size_ - 1]->device);
    return popped;
  }

 private:
  std::array<CUcontext, 64> contexts_{};
  size_t size_ = 0;
};

thread_local Stack stack;

unsigned checked_flags(unsigned flags) {
  require(flags <= CU_CTX_FLAGS_MASK);
  return flags;
}

cudaDeviceProp properties_of(CUdevice device) {
  cudaDeviceProp properties;
  check(cudaGetDeviceProperties(&properties, device));
  return properties;
}

}  // namespace

CUctx_st& current_context() {
  CUcontext context = stack.top();
  require(context != nullptr, Status::invalid_context);
  if (context->retains < 0) runtime::refuse(cudaErrorContextIsDestroyed);
  return *context;
}

CUctx_st& context_at(CUcontext handle) { return *Contexts::at(handle); }

CUctx_st& context_on(raw::Device& device) {
  CUcontext current = stack.top();
  return current && &current->device == &device ? *current : primary(device.ordinal);
}

}  // namespace lanewise::driver

using namespace lanewise;
using namespace lanewise::driver;

LANEWISE_SAME_ANYWHERE(cuDriverGetVersion, cudaDriverGetVersion)
LANEWISE_SAME_ANYWHERE(cuDeviceGetCount, cudaGetDeviceCount)
LANEWISE_SAME_ANYWHERE(cuDeviceGetPCIBusId, cudaDeviceGetPCIBusId)
LANEWISE_SAME_ANYWHERE(cuDeviceGetByPCIBusId, cudaDeviceGetByPCIBusId)
LANEWISE_SAME_ANYWHERE(cuDeviceCanAccessPeer, cudaDeviceCanAccessPeer)
LANEWISE_SAME(cuProfilerStart, cudaProfilerStart)
LANEWISE_SAME(cuProfilerStop, cudaProfilerStop)
LANEWISE_SAME(cuCtxGetDevice, cudaGetDevice)
LANEWISE_SAME(cuCtxSynchronize, cudaDeviceSynchronize)
LANEWISE_SAME(cuCtxGetLimit, cudaDeviceGetLimit)
LANEWISE_SAME(cuCtxSetLimit, cudaDeviceSetLimit)
LANEWISE_SAME(cuCtxGetCacheConfig, cudaDeviceGetCacheConfig)
LANEWISE_SAME(cuCtxSetCacheConfig, cudaDeviceSetCacheConfig)
LANEWISE_SAME(cuCtxGetStreamPriorityRange, cudaDeviceGetStreamPriorityRange)

CUresult cuInit(unsigned flags) {
  return call_anywhere([&] {
    require(flags == 0);
    raw::Device::all();
  });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return call_anywhere([&] { at(device) = raw::Device::at(ordinal).ordinal; });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  return call_anywhere([&] {
    require(name && size > 0);
    name[raw::Device::at(device).properties().name.copy(name, size - 1)] = '\0';
  });
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  return call_anywhere([&] { at(uuid) = properties_of(device).uuid; });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return call_anywhere([&] { at(bytes) = raw::Device::at(device).properties().memory_bytes; });
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  return call_anywhere([&] {
    const int capability = raw::Device::at(device).properties().compute_capability;
    at(major) = capability / 10;
    at(minor) = capability % 10;
  });
}

// Of the features that only the driver API has, we have virtual memory.
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return call_anywhere([&] {
    raw::Device::at(device);
    require(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
    at(value) = attribute == CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED;
    cudaDeviceGetAttribute(value, static_cast<cudaDeviceAttr>(attribute), device);
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return call_anywhere([&] { ++(at(context) = &primary(device))->retains; });
}

// The runtime may be using it too, so it keeps its memory.
CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return call_anywhere([&] {
    std::atomic<int>& retains = primary(device).retains;
    int before = retains;
    do {
      require(before > 0, Status::invalid_context);
    } while (!retains.compare_exchange_weak(before, before - 1));
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  return call_anywhere([&] { raw::Device::at(device).reset(); });
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
  return call_anywhere([&] { raw::Device::at(device).flags = checked_flags(flags); });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* is_active) {
  return call_anywhere([&] {
    at(flags) = raw::Device::at(device).flags;
    at(is_active) = primary(device).retains > 0 || stack.top() == &primary(device);
  });
}

CUresult cuCtxCreate(CUcontext* context, CUctxCreateParams* parameters, unsigned flags,
                     CUdevice device) {
  return call_anywhere([&] {
    if (parameters && (parameters->numExecAffinityParams != 0 || parameters->cigParams)) {
      lack("a context on a part of a device");
    }
    require(context != nullptr);
    stack.push(*(*context = create(raw::Device::at(device), false, checked_flags(flags))));
  });
}

CUresult cuCtxCreate_v2(CUcontext* context, unsigned flags, CUdevice device) {
  return cuCtxCreate(context, nullptr, flags, device);
}

// Programs recover from a fault by making a new context, so this must clear one.
CUresult cuCtxDestroy(CUcontext context) {
  return call_anywhere([&] {
    require(!context_at(context).is_primary, Status::invalid_context);
    Contexts::take(context)->retains = -1;
    if (stack.top() == context) stack.pop();
    if (call_anywhere([&] { context->device.synchronize(); }) != CUDA_SUCCESS &&
        context->device.fault() != 0) {
      context->device.reset();
    }
    const std::scoped_lock lock(context->mutex);
    for (const auto& each : std::exchange(context->blocks, {})) {
      if (const auto block = each.lock()) raw::take_back(block->address());
    }
    for (const auto& each : std::exchange(context->modules, {})) {
      if (const auto module = each.lock()) unload(module.get());
    }
  });
}

CUresult cuCtxAttach(CUcontext* context, unsigned flags) {
  return call([&] {
    require(flags == 0);
    ++(at(context) = &current_context())->attachments;
  });
}

// Its maker detaches last.
CUresult cuCtxDetach(CUcontext context) {
  bool is_last = false;
  const CUresult error = call([&] {
    require(context == &current_context(), Status::invalid_context);
    is_last = --context->attachments < 0 && !context->is_primary;
  });
  return is_last ? cuCtxDestroy(context) : error;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return call_anywhere([&] { at(context) = stack.top(); });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return call_anywhere([&] {
    if (context) context_at(context);
    stack.pop();
    if (context) stack.push(*context);
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return call_anywhere([&] { stack.push(context_at(context)); });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return call_anywhere([&] {
    CUcontext popped = stack.pop();
    require(popped != nullptr, Status::invalid_context);
    if (context) *context = popped;
  });
}

CUresult cuCtxGetFlags(unsigned* flags) {
  return call([&] {
    const CUctx_st& context = current_context();
    at(flags) = context.is_primary ? context.device.flags : context.flags;
  });
}

CUresult cuCtxGetApiVersion(CUcontext context, unsigned* version) {
  return call_anywhere([&] {
    context ? context_at(context) : current_context();
    at(version) = 3020;  // which every driver since CUDA 3.2 gives
  });
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  return call([&] { check(cudaDeviceEnablePeerAccess(context_at(peer).device.ordinal, flags)); });
}

CUresult cuCtxDisablePeerAccess(CUcontext peer) {
  return call([&] { check(cudaDeviceDisablePeerAccess(context_at(peer).device.ordinal)); });
}
