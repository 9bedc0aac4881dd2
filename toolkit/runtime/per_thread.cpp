// The names that calls have with --default-stream per-thread.

#include <utility>

#include "runtime/call.h"

namespace {

template <auto function, class... Parameters>
cudaError_t call_per_thread(Parameters... arguments) {
  const bool before = std::exchange(lanewise::runtime::is_default_per_thread, true);
  const cudaError_t error = function(arguments...);
  lanewise::runtime::is_default_per_thread = before;
  return error;
}

}  // namespace

// The loader asks a resolver for the function, which spares us writing out its parameters.
#define LANEWISE_PER_THREAD(name)                                    \
  decltype(&name) resolve_##name() { return call_per_thread<name>; } \
  [[gnu::visibility("default"), gnu::ifunc("resolve_" #name)]] decltype(name) name##_ptsz;

extern "C" {
__LW_CALLS_WITH_STREAMS(LANEWISE_PER_THREAD)
}
