#pragma once

#include <list>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "cuda/run/driver.h"
#include "cuda/run/launch_log.h"
#include "cuda/run/nested_failures.h"

namespace lanewise::cuda {

// One GPU's primary context, which the CUDA runtime and other libraries share. It is created on
// first use, so listing devices costs no memory on them.
class Context {
 public:
  // Makes the context current, and afterwards puts back the caller's, if it had one.
  class Scope {
   public:
    explicit Scope(Context& context);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    const Driver& api_;
    bool pushed_ = false;
  };

  explicit Context(int device) : api(driver()), device_(device) {}

  const Driver& api;

  ContextHandle handle();
  int attribute(DeviceAttribute which);

  // Throws a DeviceError: about the kernel if one has faulted, else about `action`.
  void check(Result result, std::string_view action) {
    if (result != Result::success) [[unlikely]]
      fail(result, action);
  }
  [[noreturn]] void fail(Result result, std::string_view action);

  // For the result of waiting, which must not throw: keeps a failure for report_fault.
  Result note(Result result) {
    if (result != Result::success && result != Result::not_ready) noted_ = result;
    return result;
  }
  void report_fault() {
    nested_failures_.report();
    if (noted_ != Result::success) check(noted_.exchange(Result::success), "wait for the GPU");
  }

  NestedFailures& nested_failures() { return nested_failures_; }
  const std::string* intern(const std::string& kernel_name);
  std::list<LaunchLog>::iterator open_log();
  void close_log(std::list<LaunchLog>::iterator log);

 private:
  std::string describe_fault(Result result);

  const int device_;
  std::atomic<ContextHandle> handle_ = nullptr;
  std::atomic<Result> noted_ = Result::success;
  std::mutex mutex_;
  std::set<std::string> kernel_names_;
  std::list<LaunchLog> logs_;
  std::string fault_;
  NestedFailures nested_failures_;
};

}  // namespace lanewise::cuda
