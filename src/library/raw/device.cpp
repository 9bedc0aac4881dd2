#include "raw/device.h"

#include <fmt/format.h>

#include "core/access.h"
#include "core/device_state.h"
#include "cpu/audit/reports.h"
#include "cpu/fibers/crash_handler.h"
#include "cpu/os/machine_limits.h"
#include "cpu/run/device_printf.h"
#include "measure/profile.h"
#include "raw/memory.h"
#include "raw/module.h"
#include "raw/stream.h"
#include "support/long_mutex.h"
#include "support/settings.h"
#include "window/foreign_code.h"
#include "window/settings.h"
#include "window/watchdog.h"

namespace lanewise::raw {
namespace {

using backend::StreamKind;

constexpr int most_cpu_devices = 64;

// A GPU's defaults, by CUDA's numbers. The CPU's stack, heap and queue are larger already.
constexpr std::array<std::size_t, 7> default_limits{1024, 1 << 20, 8 << 20, 2, 2048, 64, 0};

std::vector<lanewise::Device> open_gpus() try {
  std::vector gpus{lanewise::Device::cuda()};
  while (std::ssize(gpus) < lanewise::Device::cuda_count()) {
    gpus.push_back(lanewise::Device::cuda(static_cast<int>(gpus.size())));
  }
  return gpus;
} catch (const DeviceError& error) {
  throw Refusal{Status::no_device, error.what()};
}

std::vector<lanewise::Device> open_devices() try {
  window::mode();  // refuses a wrong setting
  const std::string_view choice = setting("LANEWISE_DEVICE");
  if (choice == "cuda" || (choice.empty() && lanewise::Device::cuda_count() > 0))
    return open_gpus();
  if (!choice.empty() && choice != "cpu") {
    throw UsageError(fmt::format("LANEWISE_DEVICE is '{}'; use cpu or cuda", choice));
  }
  const int count = number_setting("LANEWISE_CPU_DEVICES", 1);
  if (count < 1 || count > most_cpu_devices) {
    throw UsageError(fmt::format("LANEWISE_CPU_DEVICES is {}; use a number from 1 to {}", count,
                                 most_cpu_devices));
  }
  cpu::share_machine_among_ranks();
  const lanewise::Device cpu = lanewise::Device::cpu();
  cpu::look_for_handlers_once_a_tick();
  cpu::hold_printed_text();
  std::atexit(cpu::release_printed_text);
  return std::vector(count, cpu);
} catch (const UsageError& error) {
  throw Refusal{Status::initialization, error.what()};
}

// A GPU's driver gives the number. The CPU's faults are text, which passes through several hands.
Status status_of(const DeviceError& error) {
  if (const auto* numbered = dynamic_cast<const backend::HasStatus*>(&error)) {
    return numbered->status;
  }
  const std::string_view text = error.what();
  if (text.find(": assertion `") != text.npos) return Status::assertion;
  const bool is_access =
      text.find(" memory access ") != text.npos || text.find("a surface") != text.npos;
  return is_access ? Status::illegal_address : Status::launch_failure;
}

}  // namespace

std::span<Device* const> Device::all() {
  struct Opened {
    std::vector<Device*> devices;
    std::optional<Refusal> refusal;
    std::atomic<bool> is_explained = false;
  };
  static Lazy<Opened> lazy;
  Opened& opened = lazy.get([] {
    auto* made = new Opened;
    try {
      for (const lanewise::Device& handle : open_devices()) {
        made->devices.push_back(new Device(static_cast<int>(made->devices.size()), handle));
      }
      observe::start_profile();
    } catch (const Refusal& refusal) {
      made->refusal = refusal;
    }
    return made;
  });
  if (!opened.refusal) return opened.devices;
  throw opened.is_explained.exchange(true) ? Refusal{opened.refusal->status} : *opened.refusal;
}

Device& Device::at(int ordinal) {
  const auto devices = all();
  require(ordinal >= 0 && ordinal < std::ssize(devices), Status::invalid_device);
  return *devices[ordinal];
}

Device::Device(int ordinal, const lanewise::Device& handle)
    : ordinal(ordinal),
      handle(handle),
      services(core::Access::state(handle).backend().services()),
      is_audited(!services && cpu::audit::is_on()),
      default_pool(std::make_shared<Pool>(ordinal)),
      graph_pool(std::make_shared<Pool>(ordinal)),
      properties_(handle.properties()),
      current_pool_(default_pool) {}

Status Device::note_fault(const DeviceError& error) {
  const Status status = status_of(error);
  int none = 0;
  if (!is_fault(status) || fault_.compare_exchange_strong(none, static_cast<int>(status))) {
    std::fputs(fmt::format("lanewise: {}\n", error.what()).c_str(), stderr);
  }
  return is_fault(status) ? static_cast<Status>(fault_.load()) : status;
}

void Device::warm_up() {
  std::call_once(warmed_up_, [&] {
    Module::prepare_all(*this);
    if (services && window::mode() != window::Mode::off &&
        !window::may_share_gpu(core::Access::state(handle)))
      window::prepare_for_exit();
  });
}

Stream& Device::legacy_stream() {
  if (Stream* stream = legacy_) [[likely]]
    return *stream;
  std::call_once(legacy_made_, [&] { legacy_ = create_stream(StreamKind::legacy).get(); });
  return *legacy_;
}

std::shared_ptr<Stream> Device::create_stream(StreamKind kind, int priority) {
  auto stream = std::make_shared<Stream>(*this, kind, priority);
  const std::scoped_lock lock(mutex_);
  if (streams_.size() > 2 * streams_after_pruning_) {
    std::erase_if(streams_, [&](const std::shared_ptr<Stream>& old) {
      const bool is_over =
          old.use_count() == 1 && old->kind != StreamKind::legacy && old->is_idle();
      blocking_streams_ -= is_over && old->kind == StreamKind::blocking;
      if (is_over) old->abandon();
      return is_over;
    });
    streams_after_pruning_ = streams_.size();
  }
  blocking_streams_ += kind == StreamKind::blocking;
  return streams_.emplace_back(std::move(stream));
}

std::vector<std::shared_ptr<Stream>> Device::streams() {
  const std::scoped_lock lock(mutex_);
  return streams_;
}

void Device::synchronize() {
  for (const auto& stream : streams()) stream->drain();
  if (!services) return;
  try {
    services->synchronize();
  } catch (const DeviceError& error) {
    throw Refusal{note_fault(error)};
  }
}

void Device::reset() {
  // A GPU's context is shared with other libraries, so it is kept, and its fault with it.
  for (bool is_quiet = false; !is_quiet;) {
    try {
      synchronize();
      is_quiet = true;
    } catch (const Refusal&) {
      if (services) throw;
    }
    fault_ = 0;
  }
  release_all(*this);
  Module::reset_all(*this);
  flags = 0;
  const std::scoped_lock lock(mutex_);
  limits_.clear();
}

std::size_t Device::limit(int which) {
  require(which >= 0 && which < std::ssize(default_limits), Status::unsupported_limit);
  if (services) return services->limit(which);
  const std::scoped_lock lock(mutex_);
  return limits_.try_emplace(which, default_limits[which]).first->second;
}

void Device::set_limit(int which, std::size_t value) {
  require(which >= 0 && which < std::ssize(default_limits), Status::unsupported_limit);
  // CUDA 12 refuses this limit, which old programs set and which nothing needs.
  constexpr int sync_depth = 3;
  if (services && which != sync_depth) return services->set_limit(which, value);
  const std::scoped_lock lock(mutex_);
  limits_[which] = value;
}

bool Device::can_reach(const Device& peer) const {
  return &peer != this && (!services || services->can_reach(*peer.services));
}

void Device::reach(const Device& peer) try {
  if (&peer != this) set_peer_access(peer, true);
} catch (const Refusal& refusal) {
  require(refusal.status == Status::peer_already_enabled, Status::invalid_device);
}

void Device::set_peer_access(const Device& peer, bool is_enabled) {
  require(&peer != this, Status::invalid_device);
  require(can_reach(peer), Status::peer_unsupported);
  const std::scoped_lock lock(mutex_);
  require(peers_.contains(peer.ordinal) != is_enabled,
          is_enabled ? Status::peer_already_enabled : Status::peer_not_enabled);
  if (services) services->set_peer_access(*peer.services, is_enabled);
  if (peers_.erase(peer.ordinal) == 0) peers_.insert(peer.ordinal);
}

std::shared_ptr<Pool> Device::current_pool() {
  const std::scoped_lock lock(mutex_);
  return current_pool_;
}

void Device::set_current_pool(std::shared_ptr<Pool> pool) {
  const std::scoped_lock lock(mutex_);
  current_pool_ = std::move(pool);
}

}  // namespace lanewise::raw
