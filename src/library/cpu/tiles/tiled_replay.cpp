#include "cpu/tiles/tiled_replay.h"

#include <fmt/format.h>

#include "cpu/code/cpu_code.h"

namespace lanewise::cpu {
namespace {

// Null unless the command's blocks may run in any order, on any thread.
const protocol::Sweep* sweep_of(const backend::Command& command) {
  const auto* launch = std::get_if<backend::LaunchCommand>(&command.work);
  if (!launch || !launch->sweep || launch->config.cooperative) return nullptr;
  const auto& code = static_cast<const CpuCode&>(*launch->code);
  const bool is_plain =
      !code.checks && !code.children && !code.may_wait && !code.may_poll && !code.prints;
  return is_plain && code.planner.is_free() ? launch->sweep.get() : nullptr;
}

}  // namespace

TiledReplay::TiledReplay(backend::Commands commands, int threads, std::int64_t cache_bytes)
    : Replay(std::move(commands)), threads_(threads), cache_bytes_(cache_bytes) {
  find_bands();
}

void TiledReplay::update(backend::Commands others) {
  const bool keeps_bands = std::ranges::equal(*commands(), *others, {}, sweep_of, sweep_of);
  Replay::update(std::move(others));
  if (!keeps_bands) find_bands();
}

void TiledReplay::find_bands() {
  std::vector<const protocol::Sweep*> sweeps;
  std::ranges::transform(*commands(), std::back_inserter(sweeps), sweep_of);
  std::map<std::size_t, Band> bands;
  for (std::size_t first = 0; first + 1 < sweeps.size();) {
    Band band = find_band(std::span(sweeps).subspan(first), threads_, cache_bytes_);
    const std::size_t launches = band.launches;
    if (launches > 0) bands[first] = std::move(band);
    first += std::max<std::size_t>(launches, 1);
  }
  bands_ = std::make_shared<Bands::element_type>(std::move(bands));
}

void TiledReplay::describe(std::size_t launch, ExecutionPlan& plan) const {
  const auto is_sought = [&](const backend::Command& command) {
    return std::holds_alternative<backend::LaunchCommand>(command.work) && launch-- == 0;
  };
  const std::size_t index = std::ranges::find_if(*commands(), is_sought) - commands()->begin();
  for (const auto& [first, band] : *bands_) {
    if (index < first || index >= first + band.launches) continue;
    plan.remarks.push_back(
        {"", fmt::format("it is one of {} steps that run tile by tile, in {} tiles", band.launches,
                         band.tiles)});
    if (band.is_read_again[index - first] && plan.choices.code.streaming_stores)
      plan.choices.code.streaming_stores = false;
  }
}

}  // namespace lanewise::cpu
