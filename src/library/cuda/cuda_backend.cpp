#include "cuda/cuda_backend.h"

#include <fmt/format.h>

#include <array>

#include "cuda/nvrtc/nvrtc_program.h"
#include "cuda/run/children.h"
#include "cuda/run/gpu_compiler.h"
#include "cuda/run/module.h"
#include "cuda/run/product.h"
#include "cuda/run/queue.h"
#include "cuda/run/replay.h"
#include "cuda/run/services.h"
#include "cuda/run/textures.h"
#include "support/long_mutex.h"

namespace lanewise::cuda {
namespace {

DeviceProperties read_properties(Context& context, int index, int device) {
  const auto check = [&](Result result) { context.check(result, "read the GPU's properties"); };
  const auto get = [&](DeviceAttribute attribute) { return context.attribute(attribute); };
  std::array<char, 256> name{};
  check(context.api.device_name(name.data(), name.size() - 1, device));
  std::size_t memory_bytes = 0;
  check(context.api.device_memory(&memory_bytes, device));

  using enum DeviceAttribute;
  const int capability = get(capability_major) * 10 + get(capability_minor);
  return {.kind = DeviceKind::cuda,
          .index = index,
          .name = name.data(),
          .architecture = fmt::format("sm_{}", capability),
          .compute_capability = capability,
          .processors = get(multiprocessors),
          .memory_bytes = memory_bytes,
          .cache_bytes = static_cast<std::size_t>(get(cache_bytes)),
          .warp_size = get(warp_size),
          .max_threads_per_block = get(max_threads_per_block),
          .max_block = {get(max_block_x), get(max_block_y), get(max_block_z)},
          .max_grid = {get(max_grid_x), get(max_grid_y), get(max_grid_z)},
          .max_shared_bytes = static_cast<std::size_t>(get(max_shared_bytes_opt_in))};
}

class CudaBackend final : public backend::Backend {
 public:
  CudaBackend(int index, int device)
      : device_(device), context_(device), properties_(read_properties(context_, index, device)) {}

  const DeviceProperties& properties() const override { return properties_; }

  void* allocate(std::size_t bytes, Memory memory) override {
    const Context::Scope scope(context_);
    constexpr unsigned attach_globally = 1;
    void* address = nullptr;
    const Result result =
        memory == Memory::device ? context_.api.allocate(&address, bytes)
        : memory == Memory::managed
            ? context_.api.allocate_managed(&address, bytes, attach_globally)
            : context_.api.allocate_host(&address, bytes, HostFlags::portable_and_mapped);
    if (result == Result::out_of_memory) return nullptr;
    context_.check(result, "allocate memory");
    return address;
  }

  void release(void* address, std::size_t /*bytes*/, Memory memory) override {
    const Context::Scope scope(context_);
    (memory == Memory::pinned ? context_.api.release_host : context_.api.release)(address);
  }

  bool can_reach(const void* address) override {
    const Context::Scope scope(context_);
    const void* mapped = nullptr;
    const Result result = context_.api.pointer_attribute(static_cast<void*>(&mapped),
                                                         PointerAttribute::device_pointer, address);
    return result == Result::success && mapped == address;
  }

  std::span<std::byte> allocation_at(const void* address) override {
    const Context::Scope scope(context_);
    const std::byte* start = nullptr;
    std::size_t bytes = 0;
    if (context_.api.address_range(&start, &bytes, address) != Result::success) return {};
    return {const_cast<std::byte*>(start), bytes};
  }

  void release_unused() override { context_.captures().release_ended(); }

  backend::Services* services() override {
    return &services_.get([&] {
      GpuCompiler::find_libdevice();
      return create_services(context_, device_).release();
    });
  }

  std::shared_ptr<void> allocate_array(const backend::TexelLayout& layout) override {
    return cuda::allocate_array(context_, layout);
  }
  std::unique_ptr<backend::TextureObject> create_texture(
      void* address, const backend::TextureDescription& description) override {
    return cuda::create_texture(context_, address, description);
  }

  std::unique_ptr<backend::Queue> create_queue() override { return cuda::create_queue(context_); }
  std::unique_ptr<backend::Queue> adopt_queue(void* stream) override {
    return cuda::adopt_queue(context_, static_cast<StreamHandle>(stream));
  }
  std::unique_ptr<backend::Replay> create_replay(backend::Commands commands) override {
    return std::make_unique<Replay>(context_, std::move(commands));
  }

  cache::Found compile(const protocol::KernelOrder& order, const std::string& name,
                       cache::Store& store) override {
    return compiler_.compile(order, name, store);
  }
  Listing list(const protocol::KernelOrder& order) override { return compiler_.list(order); }

  std::unique_ptr<backend::Code> load(std::string_view bytes, const Signature& signature) override {
    return load(GpuCompiler::read_binary(bytes), signature);
  }

  void add_children(backend::Code& code, backend::Lineage lineage) override {
    const Signature signature = resident_signature(lineage.name);
    const protocol::GpuBinary binary = GpuCompiler::read_binary(
        compile(order_resident_kernel(lineage), signature.name, *lineage.store).entry->bytes);
    std::unique_ptr<Function> resident = load(binary, signature);
    std::ranges::copy(resident->constants, std::back_inserter(code.constants));
    static_cast<Function&>(code).children = std::make_shared<Children>(
        context_, lineage, std::move(resident), binary.team_shared_bytes);
  }

  backend::ProductChoice choose_product(const backend::Product& product,
                                        cache::Store& store) override {
    return products_.choose(product, properties_.name, store);
  }

  std::unique_ptr<backend::VendorProgram> compile_with_nvrtc(const protocol::ParseRequest& request,
                                                             cache::Store& store) override {
    return build_nvrtc_program(context_, request, store);
  }

 private:
  std::unique_ptr<Function> load(protocol::GpuBinary binary, const Signature& signature) {
    const auto module = std::make_shared<Module>(context_, binary.code);
    auto function = std::make_unique<Function>(
        module, binary.entry, signature, std::move(binary.variables), binary.moved_shared_bytes);
    function->uses_tensor_cores = binary.uses_tensor_cores;
    function->allow_coarsening(binary.coarsening, properties_.processors);
    function->allow_block_loop(std::move(binary.block_loop));
    for (const auto& [symbol, name] : binary.constants) {
      // The assembler drops a copy that it finds unused.
      if (void* copy = module->variable(name).data()) function->constants.push_back({symbol, copy});
    }
    return function;
  }

  const int device_;
  Context context_;
  Lazy<backend::Services> services_;
  const DeviceProperties properties_;
  ProductLibrary products_{context_};
  const GpuCompiler compiler_{properties_.compute_capability,
                              driver_assembler(context_, properties_.compute_capability)};
};

}  // namespace

int device_count() {
  int count = 0;
  try {
    driver().device_count(&count);
  } catch (const DeviceError&) {
    return 0;
  }
  return count;
}

std::unique_ptr<backend::Backend> create_backend(int index) {
  int device = 0;
  if (driver().device_get(&device, index) != Result::success) {
    throw DeviceError(fmt::format("no GPU {}: the driver sees {}", index, device_count()));
  }
  return std::make_unique<CudaBackend>(index, device);
}

}  // namespace lanewise::cuda
