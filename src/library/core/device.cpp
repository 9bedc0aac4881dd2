#include "lanewise/device.h"

#include <fmt/format.h>

#include <map>
#include <mutex>

#include "core/allocation.h"
#include "core/program_state.h"
#include "core/recorder.h"
#include "cpu/cpu_backend.h"
#include "cuda/absent_backend.h"
#include "cuda/cuda_backend.h"
#include "lanewise/cache.h"
#include "support/compile_count.h"
#include "support/long_mutex.h"
#include "support/read_file.h"

namespace lanewise {

using core::DeviceState;

namespace {

// Devices by number, each made on first use.
class Registry {
 public:
  using Create = std::unique_ptr<backend::Backend> (*)(int);

  explicit Registry(Create create) : create_(create) {}

  DeviceState* open(int number) {
    std::scoped_lock lock(mutex_);
    if (!states_.contains(number)) states_.emplace(number, new DeviceState(create_(number)));
    return states_.at(number);
  }

 private:
  Create create_;
  LongMutex mutex_;
  std::map<int, DeviceState*> states_;
};

}  // namespace

Device Device::cpu() {
  static Lazy<DeviceState> state;
  return Device(&state.get([] { return new DeviceState(cpu::create_backend()); }));
}

Device Device::cuda(int index) {
  static auto& devices = *new Registry(cuda::create_backend);
  return Device(devices.open(index));
}

Device Device::absent_cuda(int compute_capability) {
  static auto& devices = *new Registry(cuda::create_absent_backend);
  return Device(devices.open(compute_capability));
}

int Device::cuda_count() { return cuda::device_count(); }

Device Device::best() { return cuda_count() > 0 ? cuda(0) : cpu(); }

std::vector<Device> Device::all() {
  std::vector devices{cpu()};
  for (int index = 0; index < cuda_count(); ++index) devices.push_back(cuda(index));
  return devices;
}

const DeviceProperties& Device::properties() const { return state_->properties(); }

const std::string& Device::id() const { return state_->id(); }

void Device::set_cache(const KernelCache& cache) const {
  state_->set_cache(core::Access::shared_state(cache));
}

KernelCache Device::cache() const { return core::Access::wrap<KernelCache>(state_->cache()); }

Program Device::compile(std::string_view source, const CompileOptions& options) const {
  return compile_sources({{"source.cu", std::string(source)}}, options);
}

Program Device::compile_sources(std::vector<Source> sources, const CompileOptions& options) const {
  if (sources.empty()) throw UsageError("a program needs at least one source");
  for (const Source& source : sources) check_source_size(source.path, source.text.size());
  for (const auto& [name, text] : options.headers) check_source_size(name, text.size());
  return core::Access::wrap<Program>(
      std::make_shared<core::ProgramState>(*state_, std::move(sources), options));
}

Program Device::compile_file(const std::filesystem::path& file,
                             const CompileOptions& options) const {
  return compile_files({&file, 1}, options);
}

Program Device::compile_files(std::span<const std::filesystem::path> files,
                              const CompileOptions& options) const {
  std::vector<Source> sources;
  sources.reserve(files.size());
  for (const auto& file : files) {
    const std::filesystem::path path = options.directory / file;
    if (std::error_code unreadable; is_regular_file(path, unreadable)) {
      check_source_size(path.string(), file_size(path));
    }
    sources.push_back({file, read_file(path)});
  }
  return compile_sources(std::move(sources), options);
}

AnyBuffer Device::allocate(std::size_t count, ElementType element, Memory memory) const {
  const std::size_t limit = memory == Memory::device ? properties().memory_bytes : PTRDIFF_MAX;
  if (element.size != 0 && count > limit / element.size) {
    throw UsageError(fmt::format("a buffer of {} {}-byte elements exceeds the {} bytes of {}",
                                 count, element.size, limit, id()));
  }
  return state_->allocate(count * element.size, memory).reinterpret(element);
}

AnyBuffer Device::zeros(std::size_t count, ElementType element) const {
  AnyBuffer buffer = allocate(count, element);
  state_->zero_now(buffer.address(), buffer.size_bytes());
  return buffer;
}

AnyBuffer Device::upload_bytes(std::span<const std::byte> bytes) const {
  AnyBuffer buffer = allocate(bytes.size());
  state_->copy_now(buffer.address(), bytes.data(), bytes.size());
  return buffer;
}

AnyBuffer Device::view_bytes(void* address, std::size_t bytes,
                             std::shared_ptr<const void> owner) const {
  if (bytes > 0 && !(address && state_->backend().can_reach(address))) {
    throw UsageError(fmt::format("cannot view {}: it is not memory of {}", address, id()));
  }
  return core::Allocation::adopt(*state_, address, bytes, std::move(owner));
}

AnyBuffer Device::view_bytes(const Argument::Borrowed& place, std::size_t bytes,
                             std::shared_ptr<const void> owner) const {
  const AnyBuffer whole = view_bytes(place.memory.data(), place.memory.size(), std::move(owner));
  core::Access::allocation(whole)->is_part = place.is_part;
  return whole.slice(place.offset, bytes).reinterpret(place.element);
}

std::span<std::byte> Device::allocation_at(const void* address) const {
  return state_->backend().allocation_at(address);
}

void Device::trim() const { state_->trim(); }

const Stream& Device::default_stream() const { return state_->default_stream(); }

Stream Device::create_stream() const { return state_->create_stream(); }

Stream Device::adopt_stream(void* native_handle) const {
  return state_->open_stream(state_->backend().adopt_queue(native_handle));
}

bool Device::is_idle() const { return state_->reclaimer().is_idle(); }

void Device::synchronize() const {
  core::Diversion::forbid(*state_, "wait for the device");
  state_->reclaimer().synchronize();
}

std::uint64_t compile_count() { return compiler_runs; }

}  // namespace lanewise
