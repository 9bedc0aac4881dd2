#include "support/in_parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>
#include "support/background.h"
#include "support/long_mutex.h"

namespace lanewise {

void run_in_parallel(std::size_t count, const std::function<void(std::size_t)>& task) {
  std::vector<std::exception_ptr> errors(count);
  std::atomic<std::size_t> next = 0;
  const Background* background = Background::current;
  const auto work = [&] {
    Background::current = background;
    for (std::size_t index = next++; index < count; index = next++) {
      try {
        task(index);
      } catch (...) {
        errors[index] = std::current_exception();
      }
    }
  };
  std::vector<std::jthread> helpers;
  // In the background it leaves the program half the cores.
  const std::size_t threads =
      std::min<std::size_t>(count, std::thread::hardware_concurrency() / (background ? 2 : 1));
  while (helpers.size() + 1 < threads) helpers.emplace_back(work);
  work();
  const LongMutex::Waiting waiting;
  helpers.clear();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace lanewise
