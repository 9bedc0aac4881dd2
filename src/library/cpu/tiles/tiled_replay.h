#pragma once

#include <map>

#include "backend/replay.h"
#include "cpu/tiles/band.h"

namespace lanewise::cpu {

// A replay whose launches run in bands, where they can.
class TiledReplay final : public backend::Replay {
 public:
  using Bands = std::shared_ptr<const std::map<std::size_t, Band>>;  // by their first command

  TiledReplay(backend::Commands commands, int threads, std::int64_t cache_bytes);

  const Bands& bands() const { return bands_; }
  void update(backend::Commands commands) override;
  void describe(std::size_t launch, ExecutionPlan& plan) const override;

 private:
  void find_bands();

  int threads_;
  std::int64_t cache_bytes_;  // of each
  Bands bands_;
};

}  // namespace lanewise::cpu
