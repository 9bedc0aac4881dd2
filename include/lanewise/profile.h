#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "lanewise/export.h"
#include "lanewise/handle.h"

namespace lanewise {

/// The kernels that a workload uses, with their sources, options and block shapes. A KernelCache
/// records one, and warms itself from one.
class LANEWISE_API Profile {
 public:
  /// These throw a UsageError that names the file and the cause.
  static Profile load(const std::filesystem::path& file);
  void save(const std::filesystem::path& file) const;

  /// One name for each variant of each kernel.
  std::vector<std::string> kernels() const;

 private:
  friend core::Access;
  explicit Profile(std::shared_ptr<const cache::Workload> state) : state_(std::move(state)) {}

  std::shared_ptr<const cache::Workload> state_;
};

}  // namespace lanewise
