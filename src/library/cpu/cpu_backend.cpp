#include "cpu/cpu_backend.h"

#include <cstdlib>

#include "cache/kernel_binary.h"
#include "client/client.h"
#include "cpu/check/verdicts.h"
#include "cpu/code/cpu_code.h"
#include "cpu/matmul/product.h"
#include "cpu/os/buffer_memory.h"
#include "cpu/os/machine_limits.h"
#include "cpu/os/x86.h"
#include "cpu/run/children.h"
#include "cpu/run/cpu_queue.h"
#include "cpu/run/imports.h"
#include "cpu/run/textures.h"
#include "cpu/tiles/tiled_replay.h"
#include "support/settings.h"

namespace lanewise::cpu {
namespace {

// What the largest GPUs allow, so that a kernel which fits here fits there.
constexpr std::size_t max_shared_bytes = 227 << 10;

class CpuBackend final : public backend::Backend {
 public:
  const DeviceProperties& properties() const override { return properties_; }

  void* allocate(std::size_t bytes, Memory) override {
    return bytes <= properties_.memory_bytes ? memory_.allocate(bytes) : nullptr;
  }
  void release(void* address, std::size_t bytes, Memory) override {
    memory_.release(address, bytes);
  }

  std::unique_ptr<backend::TextureObject> create_texture(
      void* address, const backend::TextureDescription& description) override {
    return cpu::create_texture(address, description);
  }

  std::unique_ptr<backend::Queue> create_queue() override {
    return create_cpu_queue(scheduler_, addresses());
  }

  std::unique_ptr<backend::Replay> create_replay(backend::Commands commands) override {
    return std::make_unique<TiledReplay>(std::move(commands), properties_.processors,
                                         core_cache_bytes_);
  }

  cache::Found compile(const protocol::KernelOrder& order, const std::string& name,
                       cache::Store& store) override {
    protocol::CpuRequest request = make_request(order);
    request.dump_folder = dump_folder();
    const protocol::CpuTarget& target = request.target;
    const auto make = [&] {
      return CacheEntry{
          protocol::run_compiler_encoded(request),
          {.kernels = {name},
           .target = target.level + (target.features.empty() ? "" : " ") + target.features,
           .format = CacheFormat::cpu_object,
           .optimization = order.optimization}};
    };
    if (!request.dump_folder.empty()) return {{}, std::make_shared<CacheEntry>(make())};
    protocol::CpuBinary binary;
    const auto moves = [&] { return cache::MovedLines(binary.lines, order.variant.code); };
    cache::Found found =
        store.obtain(cache::binary_key("cpu", request), make, [&](const CacheEntry& entry) {
          binary = protocol::decode<protocol::CpuBinary>(entry.bytes);
          return moves().object_to(binary.image.bytes);
        });
    if (const cache::MovedLines moved = moves(); !moved.empty()) {
      moved.follow(binary.obstacle);
      moved.follow(binary.dispatch.block_wait);
      for (Remark& remark : binary.remarks) moved.follow(remark.place);
      found.entry = std::make_shared<CacheEntry>(protocol::encode(binary), found.entry->metadata);
    }
    return found;
  }

  Listing list(const protocol::KernelOrder& order) override {
    protocol::CpuRequest request = make_request(order);
    request.keeps_text = true;
    protocol::CpuBinary binary = protocol::run_compiler(request);
    return {std::move(binary.ir), std::move(binary.assembly)};
  }

  std::unique_ptr<backend::Code> load(std::string_view binary,
                                      const Signature& signature) override {
    auto code = std::make_unique<CpuCode>(protocol::decode<protocol::CpuBinary>(binary), signature,
                                          properties_, find_import);
    if (code->checks) code->checks->verdicts = std::make_shared<check::Verdicts>();
    return code;
  }

  backend::ProductChoice choose_product(const backend::Product& product, cache::Store&) override {
    return cpu::choose_product(product);
  }

  void add_children(backend::Code& code, backend::Lineage lineage) override {
    auto& parent = static_cast<CpuCode&>(code);
    parent.children = std::make_shared<Children>(*this, std::move(lineage));
    parent.may_poll = true;  // as any of its children may
  }

 private:
  protocol::CpuRequest make_request(const protocol::KernelOrder& order) const {
    return {order.variant, processor_.narrowed(order.variant.choices.vector_bits), order.engine,
            order.optimization};
  }

  Processor processor_ = detect_processor();
  Scheduler& scheduler_ = Scheduler::instance();
  BufferMemory memory_;
  std::int64_t core_cache_bytes_ = core_cache_bytes();
  DeviceProperties properties_{.kind = DeviceKind::cpu,
                               .name = processor_.name,
                               .architecture = processor_.instruction_set,
                               .processors = scheduler_.pool().size(),
                               .memory_bytes = memory_limit(),
                               .cache_bytes = last_level_cache_bytes(scheduler_.pool().size()),
                               .max_shared_bytes = max_shared_bytes};
};

}  // namespace

std::unique_ptr<backend::Backend> create_backend() {
  if (audit::is_on()) audit::announce();
  return std::make_unique<CpuBackend>();
}

}  // namespace lanewise::cpu
