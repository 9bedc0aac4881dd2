#include "lanewise/submitter.h"

#include <atomic>
#include <utility>

#include "support/scope_exit.h"

namespace lanewise {
namespace {

// Unlike the system's ids of threads, these are never used again.
std::atomic<std::uint64_t> last_id = 0;
[[gnu::tls_model("initial-exec")]] thread_local std::uint64_t own_id = 0;

}  // namespace

Submitter Submitter::current() {
  if (own_id == 0) own_id = ++last_id;
  return Submitter(own_id);
}

void Submitter::act_for(const std::function<void()>& function) const {
  const ScopeExit restore([before = std::exchange(own_id, id_)] { own_id = before; });
  function();
}

}  // namespace lanewise
