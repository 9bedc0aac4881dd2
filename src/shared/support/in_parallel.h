#pragma once

#include <cstddef>
#include <functional>

namespace lanewise {

// Calls `task` with each index below `count`, on a new thread for each further core. It is meant
// for compiles, which take far longer than starting a thread. All tasks run, and then the error of
// the lowest index that failed is rethrown.
void run_in_parallel(std::size_t count, const std::function<void(std::size_t)>& task);

}  // namespace lanewise
