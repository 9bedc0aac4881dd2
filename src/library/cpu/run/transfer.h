#pragma once

// Copies and fills, shared among the threads if they are large.

#include "backend/replay.h"
#include "cpu/threads/thread_pool.h"

namespace lanewise::cpu {

// On one thread.
Nanoseconds expected_work(const backend::CopyCommand& copy);
Nanoseconds expected_work(const backend::FillCommand& fill);

void run_transfer(const backend::CopyCommand& copy, ThreadPool& pool, Wakeup& waiters);
void run_transfer(const backend::FillCommand& fill, ThreadPool& pool, Wakeup& waiters);

}  // namespace lanewise::cpu
