#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

namespace lanewise {

// A mutex that may be held during a compile, and that a forked child finds free. fork() waits, for
// at most a second, until each thread that holds one has released it or is `Waiting`, so what it
// guards is whole in the child.
class LongMutex {
 public:
  // While one lives, this thread leaves alone what its mutexes guard.
  class Waiting {
   public:
    Waiting();
    ~Waiting();
    Waiting(const Waiting&) = delete;
    Waiting& operator=(const Waiting&) = delete;

   private:
    int held_;
  };

  void lock();
  void unlock();

  // For ForkSafeMutex, which has the handlers.
  static void before_fork();
  static void after_fork(bool is_child);

 private:
  std::atomic<std::uint32_t> owner_ = 0;  // the generation of the process that locked it
};

// A value that is made on first use and never destroyed. Unlike with a static local variable, a
// child does not wait for ever if it was forked meanwhile.
template <class T>
class Lazy {
 public:
  // `make` returns a new T.
  T& get(const auto& make) {
    if (T* value = value_.load(std::memory_order_acquire)) return *value;
    const std::scoped_lock lock(mutex_);
    const LongMutex::Waiting waiting;
    if (!value_) value_ = make();
    return *value_;
  }

 private:
  std::atomic<T*> value_ = nullptr;
  LongMutex mutex_;
};

}  // namespace lanewise
