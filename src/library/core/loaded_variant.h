#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "core/allocation.h"

namespace lanewise::core {

// CUDA's limit on a kernel's parameters.
constexpr std::size_t max_argument_bytes = 32764;

// One binary of a kernel, tied to its program's variables.
class LoadedVariant {
 public:
  using FindStorage = std::function<AnyBuffer(const std::string& symbol)>;

  // What it was built from.
  struct Origin {
    protocol::Specialization facts;
    PlanChoices fixed;  // by the user and the program's options
    PlanChoices tuned;

    PlanChoices choices() const { return fixed.over(tuned); }
  };

  LoadedVariant(DeviceState& device, const Signature& signature, const Origin& origin,
                std::unique_ptr<backend::Code> code, const FindStorage& find_storage);
  ~LoadedVariant();

  const backend::Code& code() const { return *code_; }
  const Origin& origin() const { return origin_; }

  // Adds the variables' addresses to the kernel's own packed arguments; returns them all.
  std::span<const std::byte> complete(std::byte* packed) const;
  // Brings the binary's copies of __constant__ variables up to date, as `submit` does.
  void refresh_constants(StreamState& stream);
  // The copies that do so, for work that runs later.
  std::vector<backend::CopyCommand> constant_copies() const;
  void submit(StreamState& stream, const LaunchConfig& config,
              std::span<const std::byte> arguments);

  // For a profile. The first function that is given stays.
  using Estimator =
      std::function<backend::Estimate(const LaunchConfig&, const std::byte* arguments)>;
  void set_estimator(const std::function<Estimator()>& make);
  backend::Estimate estimate(const LaunchConfig& config, const std::byte* arguments) const {
    return has_estimator_ ? estimator_(config, arguments) : backend::Estimate();
  }

 private:
  struct Constant {
    AnyBuffer original;
    void* copy;
    std::atomic<std::uint64_t> refreshed_at = 0;
  };

  DeviceState& device_;
  std::unique_ptr<backend::Code> code_;
  std::vector<void*> addresses_;
  std::size_t addresses_offset_;
  std::deque<Constant> constants_;
  Origin origin_;
  std::once_flag estimator_set_;
  std::atomic<bool> has_estimator_ = false;
  Estimator estimator_;
};

}  // namespace lanewise::core
