#include "backend/shared_host.h"

#include <atomic>

#include "support/settings.h"

namespace lanewise::backend {
namespace {

std::atomic<bool> is_shared = false;

}  // namespace

void share_host_memory() { is_shared = true; }

bool shares_host_memory() { return is_shared.load(std::memory_order_relaxed); }

bool does_work_block() {
  static const bool is_asked = setting("CUDA_LAUNCH_BLOCKING") == "1";
  return is_asked || shares_host_memory();
}

}  // namespace lanewise::backend
