#pragma once

// Matrix products. Our threads share out tiles of the result, and each calls oneDNN alone, so the
// library starts no threads that could compete with ours or be missing after a fork.

#include "backend/product.h"
#include "cpu/threads/thread_pool.h"

namespace lanewise::cpu {

backend::ProductChoice choose_product(const backend::Product& product);

// On one thread.
Nanoseconds expected_work(const backend::ProductCommand& command);

void run_product(const backend::ProductCommand& command, ThreadPool& pool, Wakeup& waiters);

}  // namespace lanewise::cpu
