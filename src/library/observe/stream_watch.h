#pragma once

#include <cstdint>
#include <memory>
#include <mutex>

#include "backend/backend.h"
#include "support/long_mutex.h"

namespace lanewise::observe {

// What a stream remembers between one measured piece of work and the next.
struct StreamWatch {
  LongMutex mutex;                            // keeps other threads' work from between two markers
  std::shared_ptr<backend::Marker> last_end;  // null if other work has followed it
  std::uint64_t subscriptions = 0;            // when it was recorded
};

}  // namespace lanewise::observe
