#include "matmul/algorithm.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

#include "core/kernel_state.h"
#include "matmul/own_kernel.h"

namespace lanewise::matmul {
namespace {

using backend::Product;
using core::DeviceState;

// Values that are made on first use, by any thread. Past its capacity it starts again.
template <class Key, class Value>
class Memo {
 public:
  explicit Memo(std::size_t capacity) : capacity_(capacity) {}

  Value get(const DeviceState& device, const Key& key, const auto& make) {
    const std::pair full_key(&device, key);
    {
      const std::scoped_lock lock(mutex_);
      if (const auto found = values_.find(full_key); found != values_.end()) return found->second;
    }
    Value value = make();
    decltype(values_) forgotten;  // outlives the lock
    const std::scoped_lock lock(mutex_);
    if (values_.size() >= capacity_) values_.swap(forgotten);
    return values_.try_emplace(full_key, std::move(value)).first->second;
  }

 private:
  std::size_t capacity_;
  ForkSafeMutex mutex_;
  std::map<std::pair<const DeviceState*, Key>, Value> values_;
};

Product with_alignments(Product product, std::span<void* const> addresses) {
  const std::array matrices{&product.a, &product.b, &product.c};
  for (std::size_t i = 0; i < matrices.size() + (product.has_bias ? 1 : 0); ++i) {
    auto bits = reinterpret_cast<std::uintptr_t>(addresses[i]) | 16;
    if (i != bias) bits |= matrices.at(i)->batch_stride * backend::size_of(matrices.at(i)->type);
    product.alignments.at(i) = 1U << std::countr_zero(bits);
  }
  return product;
}

std::shared_ptr<const Algorithm> choose(DeviceState& device, const Product& product) {
  backend::ProductChoice choice = device.backend().choose_product(product, *device.cache());
  auto* reason = std::get_if<std::string>(&choice);
  if (!reason) return std::make_shared<Algorithm>(product, std::get<0>(std::move(choice)));
  // There are few of these, and launches in flight rely on their being kept.
  static auto& kernels = *new Memo<std::vector<std::string>, Kernel>(SIZE_MAX);
  const std::vector<std::string> options = own_kernel_options(product);
  const Kernel kernel =
      kernels.get(device, options, [&] { return compile_own_kernel(device, options); });
  return std::make_shared<Algorithm>(product, kernel, std::move(*reason));
}

}  // namespace

std::shared_ptr<const Algorithm> Algorithm::find(DeviceState& device, const Request& request,
                                                 std::span<void* const> addresses) {
  static auto& algorithms = *new Memo<Product, std::shared_ptr<const Algorithm>>(4096);
  const Product product = with_alignments(request.product, addresses);
  return algorithms.get(device, product, [&] { return choose(device, product); });
}

Algorithm::Algorithm(const Product& product, std::shared_ptr<const backend::ProductCode> code)
    : product_(product), plan_(code->plan), library_code_(std::move(code)) {}

Algorithm::Algorithm(const Product& product, const Kernel& kernel, std::string reason)
    : product_(product),
      plan_{.library = "Lanewise", .tile = own_kernel_tile, .remarks = {std::move(reason)}} {
  const protocol::Specialization facts{.block = own_kernel_config(product).block};
  own_code_ = &core::Access::state(kernel).variant(facts, 1).code();
}

MatmulPlan Algorithm::plan(const Request& request) const {
  MatmulPlan plan = plan_;
  plan.float_operations = product_.operations();
  if (product_.tile && product_.tile != plan.tile) {
    plan.remarks.push_back(fmt::format(
        "the tile is ignored: {} has none of that shape for this product", plan.library));
  }
  if (product_.input != product_.a.type && !plan.uses_tensor_cores) {
    plan.remarks.push_back(fmt::format("the inputs are not rounded to {}: no tensor core is used",
                                       to_string(product_.input)));
  }
  if (product_.accumulator == NumberType::float16 && plan.library != "cuBLASLt") {
    plan.remarks.emplace_back("the accumulator is ignored: the sums are float32");
  }
  if (plan.tile && request.is_restated) std::ranges::reverse(*plan.tile);
  return plan;
}

Algorithm::Command Algorithm::command(const Request& request,
                                      std::span<void* const> addresses) const {
  const backend::ProductArguments arguments{.a = addresses[a],
                                            .b = addresses[b],
                                            .c = addresses[c],
                                            .bias = product_.has_bias ? addresses[bias] : nullptr,
                                            .alpha = request.alpha,
                                            .beta = request.beta};
  if (library_code_) return backend::ProductCommand{library_code_, arguments};
  return backend::LaunchCommand{own_code_, own_kernel_config(product_),
                                own_kernel_arguments(product_, arguments)};
}

}  // namespace lanewise::matmul
