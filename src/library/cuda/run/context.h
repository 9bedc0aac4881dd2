#pragma once

#include <list>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "cuda/driver/driver.h"
#include "cuda/run/captures.h"
#include "cuda/run/launch_log.h"
#include "cuda/run/nested_failures.h"

namespace lanewise::cuda {

// One GPU's primary context, which the CUDA runtime and other libraries share. It is created on
// first use, so listing devices costs no memory on them.
class Context {
 public:
  // Makes the context current, and afterwards puts back the caller's, if it had one.
  class Current {
   public:
    explicit Current(Context& context);
    ~Current();
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;

   private:
    const Driver& api_;
    bool pushed_ = false;
  };

  // The same, for anything but a plain launch. By default the driver refuses to allocate, free,
  // query or wait while any library captures a stream, and spoils that capture; here it does not.
  class Scope {
   public:
    explicit Scope(Context& context) : current_(context), api_(context.api) {
      api_.exchange_capture_mode(&other_mode_);
    }
    ~Scope() { api_.exchange_capture_mode(&other_mode_); }

   private:
    Current current_;
    const Driver& api_;
    CaptureMode other_mode_ = CaptureMode::relaxed;
  };

  explicit Context(int device) : api(driver()), device_(device) {}

  const Driver& api;

  ContextHandle handle();
  int attribute(DeviceAttribute which);
  // It is not ordered with the default stream. The context is current.
  std::unique_ptr<OpaqueStream, Result (*)(StreamHandle)> create_stream();
  Captures& captures() { return captures_; }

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
    captures_.release_ended();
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
  Captures captures_{*this};
};

}  // namespace lanewise::cuda
