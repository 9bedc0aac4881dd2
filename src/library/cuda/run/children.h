#pragma once

#include <memory>
#include <vector>

#include "abi/nested/gpu.h"
#include "backend/nested_limits.h"
#include "cuda/run/module.h"

namespace lanewise::cuda {

// What to compile for the resident kernel that runs a kernel's children.
protocol::KernelOrder order_resident_kernel(const backend::Lineage& lineage);
Signature resident_signature(const std::string& parent);

// The resident kernel, which follows each launch of its parent.
class Children {
 public:
  Children(Context& context, const backend::Lineage& lineage, std::unique_ptr<Function> resident,
           std::uint32_t static_shared_bytes);

  const Function& resident() const { return *resident_; }
  const LaunchConfig& config() const { return config_; }
  const nested::Limits& limits() const { return limits_; }
  std::size_t argument_bytes() const { return argument_bytes_; }

  // The resident kernel's packed arguments. They start with the Setup, which its parent takes too.
  AlignedBytes arguments(const nested::Storage& storage, abi::Board* board,
                         const std::byte* parents_arguments) const;

 private:
  std::unique_ptr<Function> resident_;
  std::vector<std::size_t> variable_offsets_;
  nested::Limits limits_ = nested::Limits::from_environment();
  std::size_t argument_bytes_;
  std::uint32_t max_shared_bytes_;
  abi::Setup setup_{};
  LaunchConfig config_;
};

}  // namespace lanewise::cuda
