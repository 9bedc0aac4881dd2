#pragma once

// The names that calls have with --default-stream per-thread.

#include <utility>

#include "front/entry.h"
#include "runtime/call.h"

namespace lanewise::runtime {

template <auto function, class Result, class... Parameters>
Result call_per_thread(Parameters... arguments) {
  const bool before = std::exchange(is_default_per_thread, true);
  const Result error = function(arguments...);
  is_default_per_thread = before;
  return error;
}

}  // namespace lanewise::runtime

#define LANEWISE_PER_THREAD(name) \
  LANEWISE_DEFINE_AS(name##_ptsz, name, lanewise::runtime::call_per_thread<name>)
