#pragma once

#include <memory>

#include "backend/backend.h"
#include "cpu/threads/scheduler.h"

namespace lanewise::cpu {

// A queue that runs short work at once on the calling thread, and the rest asynchronously.
std::unique_ptr<backend::Queue> create_cpu_queue(Scheduler& scheduler, backend::AddressMap& memory);

}  // namespace lanewise::cpu
