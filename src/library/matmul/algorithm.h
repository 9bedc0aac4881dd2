#pragma once

#include <span>
#include <variant>

#include "backend/backend.h"
#include "core/matmul_request.h"

namespace lanewise::matmul {

// The way in which a device computes a product: with its library, or else with our own kernel.
class Algorithm {
 public:
  using Command = std::variant<backend::ProductCommand, backend::LaunchCommand>;

  // Each is chosen once. `addresses` are the operands', or any that are as aligned.
  static std::shared_ptr<const Algorithm> find(core::DeviceState& device, const Request& request,
                                               std::span<void* const> addresses);

  Algorithm(const backend::Product& product, std::shared_ptr<const backend::ProductCode> code);
  Algorithm(const backend::Product& product, const Kernel& kernel, std::string reason);

  bool is_launch() const { return own_code_ != nullptr; }
  MatmulPlan plan(const Request& request) const;
  Command command(const Request& request, std::span<void* const> addresses) const;

 private:
  backend::Product product_;
  MatmulPlan plan_;
  std::shared_ptr<const backend::ProductCode> library_code_;
  const backend::Code* own_code_ = nullptr;
};

}  // namespace lanewise::matmul
