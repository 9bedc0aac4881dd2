#pragma once

// What the runtime needs from a kind of device. Every method may be called from any thread.
//
// The runtime checks shapes and arguments first, and destroys memory, code and queues only after
// the work that may use them has finished, so a back end keeps nothing alive and counts nothing.

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/address_map.h"
#include "backend/found.h"
#include "backend/lineage.h"
#include "backend/nested_counts.h"
#include "backend/replay.h"
#include "backend/services.h"
#include "backend/texture.h"
#include "lanewise/device.h"
#include "lanewise/error.h"
#include "lanewise/kernel.h"
#include "protocol/parse.h"
#include "protocol/variant.h"

namespace lanewise::backend {

// A binary's own copy of a __constant__ variable, which the runtime refreshes in stream order.
struct ConstantCopy {
  std::string symbol;
  void* address = nullptr;
};

// One variant of a kernel, loaded. A back end derives from it to add its entry point.
struct Code {
  virtual ~Code() = default;

  // Called once, before any launch, with what the plan fixes about dispatch.
  virtual void follow(const PlanChoices& /*choices*/) {}
  // Fills in how the code was made, and how `config` would be dispatched now.
  virtual void describe(const LaunchConfig& /*config*/, ExecutionPlan& /*plan*/) const {}

  std::string name;  // the kernel's, for errors
  CodeInfo info;
  bool uses_tensor_cores = false;
  protocol::VariableParameters variables;
  std::vector<ConstantCopy> constants;
  // For a checked kernel that launches no others: compiles the same without its checks.
  std::function<std::unique_ptr<Code>()> load_unchecked;
};

// A point in a queue. It may be destroyed before it is reached, or while a queue waits for it.
class Marker {
 public:
  virtual ~Marker() = default;

  // These two never throw: work that a fault cut short counts as finished.
  virtual bool is_reached() const = 0;
  virtual void wait() const = 0;
  // Whether work before it has faulted. It is reached, and was recorded with `timed`.
  virtual bool follows_fault() const { return false; }
  // Both are reached, and were recorded with `timed`.
  virtual double milliseconds_since(const Marker& start) const = 0;
};

// Work that runs in order. Submitting need not wait for it, but may.
class Queue {
 public:
  virtual ~Queue() = default;

  // `arguments` are packed, end with the addresses of code.variables, are aligned to 64 bytes and
  // last only for the call. This is the hot path: it should not allocate.
  virtual void launch(const Code& code, const LaunchConfig& config,
                      std::span<const std::byte> arguments) = 0;
  // Either side may be on the host or on the device, and stays valid until the copy is done.
  virtual void copy(const CopyCommand& command) = 0;
  virtual void fill(const FillCommand& command) = 0;
  // Later work waits for `function`, which runs on some host thread and must not throw.
  virtual void call(std::function<void()> function) = 0;
  virtual void replay(const Replay& replay) = 0;
  virtual void multiply(const ProductCommand& command) = 0;
  virtual void call_library(const LibraryCommand& command) = 0;

  // Metrics put one launch or replay between these two. The tally is null if it had no kernel that
  // launches kernels.
  virtual void start_tally() {}
  virtual std::unique_ptr<NestedTally> finish_tally() { return nullptr; }

  virtual std::shared_ptr<Marker> record(bool timed) = 0;
  virtual void wait(const std::shared_ptr<Marker>& marker) = 0;

  // These two never throw.
  virtual bool is_idle() = 0;
  virtual void drain() = 0;
  // Throws a DeviceError that names the kernel, if one has faulted since the last call.
  virtual void report_fault() = 0;

  virtual void* native_handle() { return nullptr; }
  virtual bool is_captured() { return false; }
  // Gives the graph that it is captured into a share in what that graph's work uses.
  virtual void keep_for_capture(const std::shared_ptr<const void>& /*resource*/) {}
  // Its stream has lost its last handle, so no more work will come.
  virtual void close() noexcept {}
};

// A whole program from the device vendor's compiler. It has no IR, and holds its own variables.
class VendorProgram {
 public:
  virtual ~VendorProgram() = default;

  virtual const protocol::ParsedProgram& description() const = 0;
  virtual std::unique_ptr<Code> load(const protocol::KernelInfo& kernel) = 0;
  virtual void* address_of(const protocol::VariableInfo& variable) = 0;
};

// One device. It lives until the process ends.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual const DeviceProperties& properties() const = 0;

  // Aligned to 256 bytes, or null if there is no room. The runtime pools it.
  virtual void* allocate(std::size_t bytes, Memory memory) = 0;
  virtual void release(void* address, std::size_t bytes, Memory memory) = 0;
  // Whether kernels can use memory that someone else allocated.
  virtual bool can_reach(const void* /*address*/) { return true; }
  // Empty if the device does not know.
  virtual std::span<std::byte> allocation_at(const void* /*address*/) { return {}; }
  // Drops what was kept for graphs that no longer exist.
  virtual void release_unused() {}
  AddressMap& addresses() { return addresses_; }
  // Null unless the device has a driver.
  virtual Services* services() { return nullptr; }

  // Null if ordinary memory serves. Else it points to no memory, but Queue::copy and CopyCommand
  // take addresses in that range, as if its rows followed each other.
  virtual std::shared_ptr<void> allocate_array(const TexelLayout& /*layout*/) { return nullptr; }
  virtual std::unique_ptr<TextureObject> create_texture(void* address,
                                                        const TextureDescription& description) = 0;

  virtual std::unique_ptr<Queue> create_queue() = 0;
  virtual std::unique_ptr<Queue> adopt_queue(void* /*native_handle*/) {
    throw UsageError("only a GPU that is present has streams to adopt");
  }
  virtual std::unique_ptr<Replay> create_replay(Commands commands) {
    return std::make_unique<Replay>(std::move(commands));
  }

  // Finds a kernel's binary in the cache, or compiles it. A binary has no address in it.
  virtual cache::Found compile(const protocol::KernelOrder& order, const std::string& name,
                               cache::Store& store) = 0;
  // Compiles it again, as text.
  virtual Listing list(const protocol::KernelOrder& order) = 0;
  virtual std::unique_ptr<Code> load(std::string_view binary, const Signature& signature) = 0;
  // For code that calls the device runtime, before its first launch.
  virtual void add_children(Code& code, Lineage lineage) = 0;

  virtual ProductChoice choose_product(const Product& product, cache::Store& store) = 0;

  virtual std::unique_ptr<VendorProgram> compile_with_nvrtc(const protocol::ParseRequest&,
                                                            cache::Store&) {
    throw UsageError("NVRTC compiles only for a GPU; use the default compiler on the CPU");
  }

 private:
  AddressMap addresses_;
};

}  // namespace lanewise::backend
