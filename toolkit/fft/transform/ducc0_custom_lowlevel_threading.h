#pragma once

// ducc includes this by its name, in place of starting threads of its own.

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <utility>

namespace ducc0::detail_threading {

using Mutex = std::mutex;
using UniqueLock = std::unique_lock<std::mutex>;
using LockGuard = std::lock_guard<std::mutex>;
using CondVar = std::condition_variable;

inline thread_local bool in_parallel_region = false;

}  // namespace ducc0::detail_threading
