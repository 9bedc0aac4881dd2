#include "core/loaded_variant.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/submit.h"
#include "support/aligned_bytes.h"

namespace lanewise::core {

LoadedVariant::LoadedVariant(DeviceState& device, const Signature& signature, const Origin& origin,
                             std::unique_ptr<backend::Code> code, const FindStorage& find_storage)
    : device_(device),
      code_(std::move(code)),
      addresses_offset_(signature.argument_bytes),
      origin_(origin) {
  for (const std::string& symbol : code_->variables) {
    addresses_.push_back(Access::address(find_storage(symbol)));
  }
  for (const auto& [symbol, copy] : code_->constants) {
    constants_.emplace_back(find_storage(symbol), copy);
  }
  if (!addresses_.empty()) addresses_offset_ = align_up(addresses_offset_, sizeof(void*));
  if (addresses_offset_ + std::span(addresses_).size_bytes() > max_argument_bytes) {
    throw CompileError(fmt::format(
        "kernel '{}': its parameters and the addresses of its {} variables exceed {} bytes",
        signature.name, addresses_.size(), max_argument_bytes));
  }
}

LoadedVariant::~LoadedVariant() { device_.reclaimer().retire(std::move(code_)); }

std::span<const std::byte> LoadedVariant::complete(std::byte* packed) const {
  const auto addresses = std::as_bytes(std::span(addresses_));
  return {packed, std::ranges::copy(addresses, packed + addresses_offset_).out};
}

void LoadedVariant::refresh_constants(StreamState& stream) {
  // A captured copy runs with each replay, or never.
  const bool is_captured = !constants_.empty() && stream.queue->is_captured();
  for (Constant& constant : constants_) {
    const Allocation& original = *Access::allocation(constant.original);
    // The stream is in the stamp because a refresh on another one may not have run yet.
    const std::uint64_t stamp = std::uint64_t{stream.number} << 32 | original.host_writes;
    if (constant.refreshed_at == stamp && !original.may_change_unseen && !is_captured) continue;
    stream.queue->copy(
        {constant.copy, Access::address(constant.original), constant.original.size_bytes()});
    if (!is_captured) constant.refreshed_at = stamp;
  }
}

std::vector<backend::CopyCommand> LoadedVariant::constant_copies() const {
  std::vector<backend::CopyCommand> copies;
  copies.reserve(constants_.size());
  for (const auto& [original, copy, stamp] : constants_) {
    copies.push_back({copy, Access::address(original), original.size_bytes()});
  }
  return copies;
}

void LoadedVariant::set_estimator(const std::function<Estimator()>& make) {
  std::call_once(estimator_set_, [&] {
    estimator_ = make();
    has_estimator_ = true;
  });
}

void LoadedVariant::submit(StreamState& stream, const LaunchConfig& config,
                           std::span<const std::byte> arguments) {
  observe::submit(
      stream, {observe::Kind::launch, code_->name, config, 0, estimate(config, arguments.data())},
      [&] {
        refresh_constants(stream);
        stream.queue->launch(*code_, config, arguments);
      });
}

}  // namespace lanewise::core
