#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "lanewise/argument.h"
#include "lanewise/buffer.h"
#include "lanewise/export.h"
#include "lanewise/handle.h"
#include "lanewise/options.h"
#include "lanewise/program.h"
#include "lanewise/properties.h"
#include "lanewise/stream.h"

namespace lanewise {

class KernelCache;

enum class Memory {
  device,   ///< from the device's pool
  pinned,   ///< on the host, where kernels and asynchronous copies reach it too
  managed,  ///< moved by the driver to wherever it is used
};

/// The CPU or a GPU. Like every handle here it is cheap to copy and safe to share among threads.
class LANEWISE_API Device {
 public:
  /// Never loads the CUDA driver.
  static Device cpu();
  /// Throws a DeviceError that says why, if there is no such GPU.
  static Device cuda(int index = 0);
  static int cuda_count();
  /// A GPU that is not here, such as 90 for sm_90. It compiles into the cache, and runs nothing.
  static Device absent_cuda(int compute_capability);
  /// The first GPU if there is one, else the CPU.
  static Device best();
  /// The CPU, then each GPU.
  static std::vector<Device> all();

  const DeviceProperties& properties() const;
  DeviceKind kind() const { return properties().kind; }
  /// "cpu", or "cuda:0" and so on; an absent GPU's is its architecture.
  const std::string& id() const;

  /// Where all handles of this device look for compiled code, and store it, from now on.
  void set_cache(const KernelCache& cache) const;
  KernelCache cache() const;

  /// These throw a CompileError that holds the diagnostics. Several sources form one program.
  Program compile(std::string_view source, const CompileOptions& options = {}) const;
  Program compile_sources(std::vector<Source> sources, const CompileOptions& options = {}) const;
  Program compile_file(const std::filesystem::path& file, const CompileOptions& options = {}) const;
  Program compile_files(std::span<const std::filesystem::path> files,
                        const CompileOptions& options = {}) const;

  /// New buffers are ready for any stream on return. Those from `allocate`, `empty` and `pinned`
  /// have no defined contents.
  AnyBuffer allocate(std::size_t count, ElementType element = {},
                     Memory memory = Memory::device) const;
  AnyBuffer zero_bytes(std::size_t bytes) const { return zeros(bytes, {}); }
  AnyBuffer zeros(std::size_t count, ElementType element) const;
  AnyBuffer upload_bytes(std::span<const std::byte> bytes) const;

  template <class T>
  Buffer<T> empty(std::size_t count) const {
    return allocate(count, ElementType::of<T>()).template as<T>();
  }
  template <class T>
  Buffer<T> pinned(std::size_t count) const {
    return allocate(count, ElementType::of<T>(), Memory::pinned).template as<T>();
  }
  template <class T>
  Buffer<T> zeros(std::size_t count) const {
    return zeros(count, ElementType::of<T>()).template as<T>();
  }
  template <std::ranges::contiguous_range Range>
  auto upload(const Range& values) const {
    using T = std::ranges::range_value_t<Range>;
    return upload_bytes(std::as_bytes(std::span(values))).template as<T>();
  }

  /// A buffer over memory that the caller allocated on this device. `owner` is held for as long as
  /// the memory may be in use; without one, keep the memory until the work on it has finished.
  AnyBuffer view_bytes(void* address, std::size_t bytes,
                       std::shared_ptr<const void> owner = {}) const;
  template <class T>
  Buffer<T> view(T* address, std::size_t count, std::shared_ptr<const void> owner = {}) const {
    auto* writable = const_cast<std::remove_const_t<T>*>(address);
    return view_bytes(writable, count * sizeof(T), std::move(owner)).template as<T>();
  }

  /// The same for `bytes` at a pointer, as a slice of all that kernels may reach through it.
  AnyBuffer view_bytes(const Argument::Borrowed& place, std::size_t bytes,
                       std::shared_ptr<const void> owner = {}) const;
  /// The allocation of a GPU's driver in which an address lies. Empty if there is none.
  std::span<std::byte> allocation_at(const void* address) const;

  /// Returns the memory that the pool holds for reuse to the system.
  void trim() const;

  /// Where launches go unless they name a stream.
  const Stream& default_stream() const;
  Stream create_stream() const;
  /// Another library's cudaStream_t, which must outlive the handle, its copies and its events.
  /// While that library captures it, launches go into the capture and waits pass the stream by.
  Stream adopt_stream(void* native_handle) const;
  bool is_idle() const;
  /// Waits for every stream. Throws a DeviceError if a kernel crashed or failed an assertion.
  void synchronize() const;

  bool operator==(const Device&) const = default;

 private:
  friend core::Access;
  explicit Device(core::DeviceState* state) : state_(state) {}

  core::DeviceState* state_;
};

/// How many times this process has run any stage of a compiler.
LANEWISE_API std::uint64_t compile_count();

}  // namespace lanewise
