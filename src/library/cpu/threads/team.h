#pragma once

#include <cstdint>
#include <functional>

#include "lanewise/export.h"

namespace lanewise::cpu {

class ThreadPool;
class Wakeup;

// The pool's threads, as work that is no kernel uses them.
class LANEWISE_API Team {
 public:
  Team(ThreadPool& pool, Wakeup& waiters) : pool_(pool), waiters_(waiters) {}

  int size() const;

  // Calls `part` with each number below `count`, on as many threads as pay. `nanoseconds` is the
  // time of all calls on one thread. If any throws, so does this, once the others have ended.
  void share(std::int64_t count, double nanoseconds, const auto& part) {
    if (count == 1) return part(std::int64_t{0});
    if (count > 1) share_parts(count, nanoseconds, std::cref(part));
  }

  // The same for `part(first, count)` over pieces of a range. They do not depend on the number of
  // threads, so neither do results.
  void share_range(std::int64_t count, std::int64_t piece, double nanoseconds, const auto& part) {
    share((count + piece - 1) / piece, nanoseconds,
          [&](std::int64_t i) { part(i * piece, std::min(piece, count - i * piece)); });
  }

 private:
  void share_parts(std::int64_t count, double nanoseconds,
                   const std::function<void(std::int64_t)>& part);

  ThreadPool& pool_;
  Wakeup& waiters_;
};

}  // namespace lanewise::cpu
