#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <vector>

#include "backend/services.h"
#include "lanewise/device.h"
#include "raw/failure.h"

namespace lanewise::raw {

class Stream;

// Counts what was allocated in stream order. The memory itself comes from the device's one pool.
struct Pool {
  int ordinal = 0;
  std::uint64_t most_bytes = 0;  // 0 for no limit
  std::atomic<std::uint64_t> used = 0;
  std::atomic<std::uint64_t> most_used = 0;
  std::array<std::atomic<std::uint64_t>, 5> settings{0, 1, 1, 1, 0};  // by CUDA's numbers
};

// A device as a program numbers it: a GPU, or one of the several that the CPU may appear as.
class LANEWISE_API Device {
 public:
  // LANEWISE_DEVICE and LANEWISE_CPU_DEVICES choose them.
  static std::span<Device* const> all();
  static Device& at(int ordinal);

  const int ordinal;
  const lanewise::Device handle;
  backend::Services* const services;  // null on the CPU
  const bool is_audited;              // by `lanewise check`
  const std::shared_ptr<Pool> default_pool, graph_pool;
  std::atomic<unsigned> flags = 0;
  std::atomic<int> cache_preference = 0;

  const DeviceProperties& properties() const { return properties_; }

  // After a kernel's fault, every use of the device gives that error until it is reset.
  void check() const {
    if (const int fault = fault_.load(std::memory_order_relaxed)) [[unlikely]] {
      throw Refusal{static_cast<Status>(fault)};
    }
  }
  int fault() const { return fault_; }
  // Keeps the fault that an error tells of, and says so once.
  Status note_fault(const DeviceError& error);

  // Once, does ahead what would delay the first launches, which programs often time.
  void warm_up();

  Stream& legacy_stream();
  // The device keeps it until it is idle and has no other owner.
  std::shared_ptr<Stream> create_stream(backend::StreamKind kind, int priority = 0);
  std::vector<std::shared_ptr<Stream>> streams();
  bool has_blocking_streams() const { return blocking_streams_ != 0; }
  void synchronize();
  // Frees its memory, and gives its variables their initial values.
  void reset();

  std::size_t limit(int which);
  void set_limit(int which, std::size_t value);

  bool can_reach(const Device& peer) const;
  // Enables access, unless it has it already.
  void reach(const Device& peer);
  void set_peer_access(const Device& peer, bool is_enabled);

  std::shared_ptr<Pool> current_pool();
  void set_current_pool(std::shared_ptr<Pool> pool);

 private:
  Device(int ordinal, const lanewise::Device& handle);

  const DeviceProperties& properties_;
  std::atomic<int> fault_ = 0;
  std::atomic<Stream*> legacy_ = nullptr;
  std::once_flag legacy_made_, warmed_up_;
  std::atomic<int> blocking_streams_ = 0;

  std::mutex mutex_;
  std::vector<std::shared_ptr<Stream>> streams_;
  std::size_t streams_after_pruning_ = 0;
  std::map<int, std::size_t> limits_;
  std::set<int> peers_;
  std::shared_ptr<Pool> current_pool_;
};

}  // namespace lanewise::raw
