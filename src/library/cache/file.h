#pragma once

#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

namespace lanewise::cache {

// Throws a std::system_error about `action` if the system call failed.
void check_call(std::int64_t result, const char* action);

// Repeats `attempt`, more and more slowly, until it succeeds or the time is up.
bool retry_for(std::chrono::milliseconds patience, auto attempt) {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  while (!attempt()) {
    const auto waited = std::chrono::steady_clock::now() - start;
    if (std::chrono::duration<double>(waited) >= patience) return false;
    std::this_thread::sleep_for(100us + std::min<std::chrono::nanoseconds>(waited / 16, 20ms));
  }
  return true;
}

// An open file or folder. Failures are std::system_errors.
class File {
 public:
  // `path` starts at the descriptor `folder`. Empty if there is no such file.
  static std::optional<File> open(int folder, const char* path, int flags);
  // The same, but a missing file is created.
  static File create(int folder, const char* path, int flags);

  File(File&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)),
        has_locked_(other.has_locked_),
        status_(other.status_) {}
  ~File();

  int descriptor() const { return descriptor_; }
  // As it was when it was opened.
  const struct stat& status() const { return status_; }
  // Whether only this user and root can change it.
  bool is_trusted() const;

  // Shorter than asked for at the end of the file.
  std::string read(std::uint64_t offset, std::size_t bytes) const;
  void write(std::uint64_t offset, std::string_view bytes) const;

  // Excludes other threads and processes from one of the file's many locks, until this object or
  // this process ends. Returns false if someone else still has it after `patience`.
  bool lock(std::uint64_t number, std::chrono::milliseconds patience);

 private:
  explicit File(int descriptor);

  int descriptor_;
  bool has_locked_ = false;
  struct stat status_{};
};

}  // namespace lanewise::cache
