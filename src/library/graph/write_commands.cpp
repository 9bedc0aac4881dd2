#include "graph/write_commands.h"

#include <bit>
#include <cstring>

#include "core/access.h"
#include "core/program_state.h"

namespace lanewise::graph {
namespace {

class Writer {
 public:
  Writer(const Layout& layout, const Layout::Bases& bases, std::span<const std::string> values,
         const ChangesInRun& changes_in_run)
      : layout_(layout), bases_(bases), values_(values), changes_in_run_(changes_in_run) {}

  void add(const Step& step) {
    after_.clear();
    for (const std::uint32_t earlier : step.after) after_.push_back(last_of_step_[earlier]);
    const protocol::GraphNode& node = layout_.description().nodes[step.plan.nodes.front()];
    if (step.kernel) {
      add_launch(step);
    } else if (step.algorithm) {
      add_matmul(step);
    } else if (step.node->type == Operation::Type::copy) {
      const std::vector<Use>& uses = step.node->uses;
      append(backend::CopyCommand{resolve(layout_.address_of(uses[0])),
                                  resolve(layout_.address_of(uses[1])),
                                  static_cast<std::size_t>(layout_.range_of(uses[0]).size())});
    } else {
      add_fill(std::get<protocol::FillNode>(node));
    }
    last_of_step_.push_back(commands_.size() - 1);
  }

  backend::Commands finish() {
    return std::make_shared<const std::vector<backend::Command>>(std::move(commands_));
  }

 private:
  void* resolve(protocol::Address address) const {
    return reinterpret_cast<void*>(bases_[address.allocation] + address.offset);
  }

  // The commands of one step run one after another.
  void append(auto work) {
    const auto index = static_cast<std::uint32_t>(commands_.size());
    commands_.push_back({std::move(work), std::exchange(after_, {index})});
  }

  void add_launch(const Step& step) {
    for (const auto& [symbol, copy] : step.variant->code().constants) {
      if (!changes_in_run_(step, symbol)) continue;
      const AnyBuffer original = step.kernel->program().storage(symbol);
      append(backend::CopyCommand{copy, core::Access::address(original), original.size_bytes()});
    }
    const auto& [bytes, pointers, run_time, textures] = step.arguments;
    std::memcpy(packed_.data(), bytes.data(), bytes.size());
    for (const auto& [place, address] : pointers) {
      const auto value = std::bit_cast<std::uintptr_t>(resolve(address));
      std::memcpy(&packed_[place], &value, sizeof value);
    }
    for (const auto& [place, part] : run_time) {
      std::memcpy(&packed_[place], &values_[part.value][part.offset], part.size);
    }
    append(backend::LaunchCommand{
        &step.variant->code(), step.config, AlignedBytes(step.variant->complete(packed_.data())),
        step.persisting ? resolve(*step.persisting) : nullptr, step.sweep, step.estimate});
  }

  void add_matmul(const Step& step) {
    std::vector<void*> addresses;
    for (const protocol::Address& address : step.addresses(layout_)) {
      addresses.push_back(resolve(address));
    }
    std::visit([&](auto command) { append(std::move(command)); },
               step.algorithm->command(*step.node->product, addresses));
  }

  // Devices fill with aligned words of up to four bytes, so a longer pattern takes several passes.
  void add_fill(const protocol::FillNode& fill) {
    const std::size_t size = fill.pattern.size();
    const std::uint32_t alignment = layout_.description().allocations[fill.to.allocation].alignment;
    const std::uint32_t word_bytes = 1U << std::countr_zero(size | fill.to.offset | alignment | 4);
    for (std::size_t at = 0; at < size; at += word_bytes) {
      std::uint32_t word = 0;
      std::memcpy(&word, &fill.pattern[at], word_bytes);
      append(backend::FillCommand{static_cast<std::byte*>(resolve(fill.to)) + at, word, word_bytes,
                                  fill.bytes / size, size});
    }
  }

  const Layout& layout_;
  const Layout::Bases& bases_;
  std::span<const std::string> values_;
  const ChangesInRun& changes_in_run_;
  std::vector<backend::Command> commands_;
  std::vector<std::uint32_t> last_of_step_;
  std::vector<std::uint32_t> after_;
  std::array<std::byte, core::max_argument_bytes> packed_;
};

}  // namespace

backend::Commands write_commands(std::span<const Step> steps, const Layout& layout,
                                 const Layout::Bases& bases, std::span<const std::string> values,
                                 const ChangesInRun& changes_in_run) {
  Writer writer(layout, bases, values, changes_in_run);
  for (const Step& step : steps) writer.add(step);
  return writer.finish();
}

}  // namespace lanewise::graph
