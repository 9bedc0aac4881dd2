#pragma once

// Times a sequence fused and unfused while the program runs, and keeps the faster.

#include <array>
#include <cmath>
#include <deque>

#include "backend/backend.h"

namespace lanewise::window {

class Trial {
 public:
  // Calls `submit` with whether to fuse, and times that if it wants another sample.
  void run(backend::Queue& queue, const std::function<void(bool is_fused)>& submit);

  // The unfused time over the fused one, once that is clear. It never waits.
  std::optional<double> gain();

 private:
  struct Sample {
    bool is_fused;
    std::shared_ptr<backend::Marker> start, end;
  };

  std::size_t wanted_ = 3;
  std::size_t taken_ = 0;
  std::deque<Sample> unread_;
  std::array<double, 2> fastest_{HUGE_VAL, HUGE_VAL};  // unfused, and fused
};

}  // namespace lanewise::window
