#pragma once

#include <functional>
#include <mutex>

namespace lanewise {

// A mutex that fork() takes first, so a child never inherits it locked. Take no other lock while
// holding one.
class ForkSafeMutex : public std::mutex {
 public:
  // `in_child` runs in a new child process, before the mutex is released there.
  explicit ForkSafeMutex(std::function<void()> in_child = {});
  ~ForkSafeMutex();

 private:
  static void lock_all();
  static void unlock_all();
  static void restart_all();

  static const int registered;

  std::function<void()> in_child_;
  ForkSafeMutex* next_ = nullptr;
};

}  // namespace lanewise
