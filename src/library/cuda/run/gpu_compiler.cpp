#include "cuda/run/gpu_compiler.h"

#include <fmt/format.h>

#include "cache/kernel_binary.h"
#include "client/client.h"
#include "cuda/driver/tensor_cores.h"
#include "cuda/driver/toolkit.h"
#include "protocol/cuda.h"
#include "ptx/scan.h"
#include "support/digest.h"
#include "support/long_mutex.h"
#include "support/read_file.h"
#include "support/settings.h"

namespace lanewise::cuda {
namespace {

// The tools are in the entry rather than in its key, so that a machine without them can use it.
struct StoredKernel {
  protocol::GpuBinary binary;
  std::optional<CacheKey> libdevice;
  int assembler_release = 0;

  void serialize(auto& archive) { archive(binary, libdevice, assembler_release); }
};

struct Libdevice {
  std::string path = find_in_toolkit(
      {"nvvm/libdevice/libdevice.10.bc", "lib/nvidia-cuda-toolkit/libdevice/libdevice.10.bc"});
  std::optional<CacheKey> contents =
      path.empty() ? std::nullopt : std::optional(digest(read_file(path)));
};

const Libdevice& libdevice() {
  static Lazy<Libdevice> found;
  return found.get([] { return new Libdevice; });
}

protocol::GpuRequest make_request(const protocol::KernelOrder& order, int compute_capability) {
  return {.variant = order.variant,
          .compute_capability = compute_capability,
          .optimization = order.optimization,
          .scheduling = order.scheduling};
}

CacheEntry generate_ptx(protocol::GpuRequest request, CacheMetadata metadata) {
  request.libdevice = libdevice().path;
  metadata.format = CacheFormat::ptx;
  StoredKernel kernel{protocol::run_compiler(request), libdevice().contents};
  kernel.binary.uses_tensor_cores = uses_tensor_cores(kernel.binary.code, kernel.binary.entry);
  return {protocol::encode(kernel), std::move(metadata)};
}

// Inline PTX may be newer than the compiler knows. The assembler then names the version to declare.
Cubin assemble_ptx(Assembler& assembler, protocol::GpuBinary& binary) try {
  return assembler.assemble(binary.code, binary.entry);
} catch (const CompileError& error) {
  constexpr std::string_view demand = "requires PTX ISA .version ";
  const std::string_view message = error.what();
  const std::size_t at = ptx::header_value(binary.code, ".version").data() - binary.code.data();
  std::string version = binary.code.substr(at, 3);
  for (auto i = message.find(demand); i != message.npos; i = message.find(demand, i + 1)) {
    version = std::max(version, std::string(message.substr(i + demand.size(), 3)));
  }
  if (binary.code.compare(at, 3, version) == 0) throw;
  binary.code.replace(at, 3, version);
  return assemble_ptx(assembler, binary);
}

}  // namespace

cache::Found GpuCompiler::compile(const protocol::KernelOrder& order, const std::string& name,
                                  cache::Store& store) const {
  protocol::GpuRequest request = make_request(order, compute_capability_);
  request.dump_folder = dump_folder();
  const auto make = [&] {
    CacheEntry entry = generate_ptx(request, {.kernels = {name},
                                              .target = fmt::format("sm_{}", compute_capability_),
                                              .optimization = order.optimization});
    return assembler_ ? finish(std::move(entry), request) : entry;
  };
  if (!request.dump_folder.empty()) return {{}, std::make_shared<CacheEntry>(make())};
  const auto has_other_tools = [&](const CacheEntry& entry) -> std::optional<std::string> {
    const auto stored = protocol::decode<StoredKernel>(entry.bytes);
    const std::optional<CacheKey>& ours = libdevice().contents;
    const int release = assembler_ ? assembler_->release() : stored.assembler_release;
    const bool has_other_math = ours && stored.libdevice && ours != stored.libdevice;
    if (!has_other_math && stored.assembler_release <= release) return std::nullopt;
    return protocol::encode(std::pair(ours, release));
  };
  // Only the reason why its blocks cannot be looped over names a line.
  const CacheKey key = order.scheduling == Scheduling::standard
                           ? cache::binary_key("cuda", request)
                           : cache::make_key({"cuda", protocol::encode(request)});
  cache::Found found = store.obtain(key, make, has_other_tools);
  if (found.entry->metadata.format == CacheFormat::cubin || !assembler_) return found;
  return store.obtain(
      cache::make_key({"finished PTX", bytes_of(found.key), found.entry->bytes}),
      [&] { return finish(*found.entry, request); }, has_other_tools);
}

Listing GpuCompiler::list(const protocol::KernelOrder& order) const {
  protocol::GpuRequest request = make_request(order, compute_capability_);
  request.libdevice = libdevice().path;
  request.keeps_ir = true;
  protocol::GpuBinary binary = protocol::run_compiler(request);
  if (assembler_ &&
      !protocol::fits_in_registers(assemble_ptx(*assembler_, binary).resources.registers,
                                   order.variant.specialization.block)) {
    request.declare_block = true;
    binary = protocol::run_compiler(request);
  }
  return {std::move(binary.ir), std::move(binary.code)};
}

void GpuCompiler::find_libdevice() { libdevice(); }

protocol::GpuBinary GpuCompiler::read_binary(std::string_view entry_bytes) {
  return protocol::decode<StoredKernel>(entry_bytes).binary;
}

// Told the block's size, the assembler takes all the registers that one block can have, and fewer
// blocks run at once. So it is told only if the kernel would not fit otherwise.
CacheEntry GpuCompiler::finish(CacheEntry entry, protocol::GpuRequest request) const {
  assemble(entry);
  if (protocol::fits_in_registers(entry.metadata.gpu->registers,
                                  request.variant.specialization.block))
    return entry;
  request.declare_block = true;
  entry = generate_ptx(std::move(request), std::move(entry.metadata));
  assemble(entry);
  return entry;
}

void GpuCompiler::assemble(CacheEntry& entry) const {
  auto kernel = protocol::decode<StoredKernel>(entry.bytes);
  Cubin cubin = assemble_ptx(*assembler_, kernel.binary);
  cubin.resources.shared_bytes += kernel.binary.moved_shared_bytes;
  kernel.binary.code = std::move(cubin.bytes);
  kernel.assembler_release = assembler_->release();
  entry.bytes = protocol::encode(kernel);
  entry.metadata.format = CacheFormat::cubin;
  entry.metadata.gpu = cubin.resources;
}

}  // namespace lanewise::cuda
