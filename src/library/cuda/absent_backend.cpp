#include "cuda/absent_backend.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <cstring>

#include "cuda/run/children.h"
#include "cuda/run/gpu_compiler.h"
#include "cuda/run/hints.h"

namespace lanewise::cuda {
namespace {

class ReachedMarker final : public backend::Marker {
 public:
  bool is_reached() const override { return true; }
  void wait() const override {}
  double milliseconds_since(const Marker&) const override { return 0; }
};

struct AbsentCode final : backend::Code {
  void describe(const LaunchConfig&, ExecutionPlan& plan) const override {
    describe_scheduling(plan.requested.hints, block_loop, plan);
  }

  protocol::BlockLoop block_loop;
};

class HostQueue final : public backend::Queue {
 public:
  void launch(const backend::Code& code, const LaunchConfig&, std::span<const std::byte>) override {
    throw UsageError(fmt::format("kernel '{}' cannot run: its GPU is absent", code.name));
  }
  // Only a whole program has boxes, patterns and host functions, and it needs its device.
  void copy(const backend::CopyCommand& copy) override {
    std::memmove(copy.to, copy.from, copy.bytes);
  }
  void fill(const backend::FillCommand& fill) override { std::memset(fill.to, 0, fill.count); }
  void call(std::function<void()> function) override { function(); }
  void multiply(const backend::ProductCommand&) override {
    throw UsageError("a matrix product cannot run: its GPU is absent");
  }
  void call_library(const backend::LibraryCommand&) override {
    throw UsageError("a library's call cannot run: its GPU is absent");
  }
  void replay(const backend::Replay&) override {
    throw UsageError("a graph cannot run: its GPU is absent");
  }

  std::shared_ptr<backend::Marker> record(bool) override {
    return std::make_shared<ReachedMarker>();
  }
  void wait(const std::shared_ptr<backend::Marker>&) override {}
  bool is_idle() override { return true; }
  void drain() override {}
  void report_fault() override {}
};

// The limits are those of the largest GPUs: the real one checks its own before a launch.
DeviceProperties describe(int compute_capability) {
  if (compute_capability < 50 || compute_capability > 999) {
    throw UsageError(fmt::format("{} is no compute capability; write 90 for sm_90, from 50 up",
                                 compute_capability));
  }
  return {.kind = DeviceKind::cuda,
          .index = -1,
          .name = "absent GPU",
          .architecture = fmt::format("sm_{}", compute_capability),
          .compute_capability = compute_capability,
          .memory_bytes = std::size_t{1} << 40,
          .max_shared_bytes = 227 << 10};
}

class AbsentBackend final : public backend::Backend {
 public:
  explicit AbsentBackend(int compute_capability)
      : properties_(describe(compute_capability)),
        compiler_(compute_capability, toolkit_assembler(compute_capability)) {}

  const DeviceProperties& properties() const override { return properties_; }

  void* allocate(std::size_t bytes, Memory) override {
    void* address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return address == MAP_FAILED ? nullptr : address;
  }
  void release(void* address, std::size_t bytes, Memory) override { munmap(address, bytes); }

  std::unique_ptr<backend::TextureObject> create_texture(
      void*, const backend::TextureDescription&) override {
    return std::make_unique<backend::TextureObject>();
  }

  std::unique_ptr<backend::Queue> create_queue() override { return std::make_unique<HostQueue>(); }

  cache::Found compile(const protocol::KernelOrder& order, const std::string& name,
                       cache::Store& store) override {
    return compiler_.compile(order, name, store);
  }
  backend::ProductChoice choose_product(const backend::Product&, cache::Store&) override {
    return "cuBLASLt cannot choose an algorithm for a GPU that is absent";
  }
  Listing list(const protocol::KernelOrder& order) override { return compiler_.list(order); }

  std::unique_ptr<backend::Code> load(std::string_view bytes, const Signature& signature) override {
    const protocol::GpuBinary binary = GpuCompiler::read_binary(bytes);
    auto code = std::make_unique<AbsentCode>();
    code->block_loop = binary.block_loop;
    code->name = signature.name;
    code->uses_tensor_cores = binary.uses_tensor_cores;
    return code;
  }

  void add_children(backend::Code&, backend::Lineage lineage) override {
    compile(order_resident_kernel(lineage), resident_signature(lineage.name).name, *lineage.store);
  }

  std::unique_ptr<backend::VendorProgram> compile_with_nvrtc(const protocol::ParseRequest&,
                                                             cache::Store&) override {
    throw UsageError("NVRTC's programs need their GPU; use the default compiler for an absent one");
  }

 private:
  const DeviceProperties properties_;
  const GpuCompiler compiler_;
};

}  // namespace

std::unique_ptr<backend::Backend> create_absent_backend(int compute_capability) {
  return std::make_unique<AbsentBackend>(compute_capability);
}

}  // namespace lanewise::cuda
