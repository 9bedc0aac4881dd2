#pragma once

#include <memory>

#include "backend/backend.h"
#include "cpu/audit/operation.h"
#include "cpu/threads/scheduler.h"

namespace lanewise::cpu {

class CpuQueue : public backend::Queue {
 public:
  // Does a command's work at once, from within a function that was given to `call`.
  virtual void perform(const backend::Command& command,
                       const backend::AddressMap::Snapshot& buffers,
                       audit::Operation& operation) = 0;
};

// A queue that runs short work at once on the calling thread, and the rest asynchronously.
std::unique_ptr<backend::Queue> create_cpu_queue(Scheduler& scheduler, backend::AddressMap& memory);

}  // namespace lanewise::cpu
