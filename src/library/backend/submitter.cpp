#include "lanewise/submitter.h"

#include <atomic>
#include <utility>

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
  struct Restore {
    ~Restore() { own_id = id; }
    std::uint64_t id;
  };
  const Restore restore{std::exchange(own_id, id_)};
  function();
}

}  // namespace lanewise
