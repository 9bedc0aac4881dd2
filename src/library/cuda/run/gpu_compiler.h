#pragma once

#include <memory>
#include <string>

#include "cache/store.h"
#include "cuda/run/assembler.h"
#include "lanewise/plan.h"
#include "protocol/cuda.h"
#include "protocol/variant.h"

namespace lanewise::cuda {

// Makes the cache's entries for one kind of GPU, which need not be present.
class GpuCompiler {
 public:
  // Without an assembler the entries hold PTX, which one with an assembler finishes later.
  GpuCompiler(int compute_capability, std::unique_ptr<Assembler> assembler)
      : compute_capability_(compute_capability), assembler_(std::move(assembler)) {}

  cache::Found compile(const protocol::KernelOrder& order, const std::string& name,
                       cache::Store& store) const;
  Listing list(const protocol::KernelOrder& order) const;
  // Otherwise the first compile does, also from the cache.
  static void find_libdevice();
  static protocol::GpuBinary read_binary(std::string_view entry_bytes);

 private:
  CacheEntry finish(CacheEntry entry, protocol::GpuRequest request) const;
  void assemble(CacheEntry& entry) const;

  const int compute_capability_;
  const std::unique_ptr<Assembler> assembler_;
};

}  // namespace lanewise::cuda
