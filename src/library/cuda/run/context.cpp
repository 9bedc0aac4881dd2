#include "cuda/run/context.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "backend/status.h"
#include "support/settings.h"

namespace lanewise::cuda {
namespace {

// The driver sizes a thread's stack itself unless the kernel is recursive.
Result raise_stack_limit(const Driver& api, ContextHandle context) {
  const auto wanted = number_setting("LANEWISE_CUDA_STACK_BYTES", std::size_t{0});
  if (wanted == 0) return Result::success;
  if (const Result pushed = api.context_push(context); pushed != Result::success) return pushed;
  std::size_t present = 0;
  api.limit_get(&present, Limit::stack_bytes);
  const Result set = present < wanted ? api.limit_set(Limit::stack_bytes, wanted) : Result::success;
  api.context_pop(&context);
  return set;
}

}  // namespace

Context::Current::Current(Context& context) : api_(context.api) {
  ContextHandle current = nullptr;
  api_.context_current(&current);
  if (current == context.handle()) return;
  // If this fails, so does the caller's next call, which can throw where a destructor could not.
  pushed_ = api_.context_push(context.handle()) == Result::success;
  // A thread with no context keeps the first GPU's, which is the one CUDA's runtime would give it.
  if (!current && context.device_ == 0) pushed_ = false;
}

Context::Current::~Current() {
  ContextHandle popped = nullptr;
  if (pushed_) api_.context_pop(&popped);
}

int Context::attribute(DeviceAttribute which) {
  int value = 0;
  check(api.device_attribute(&value, which, device_), "read the GPU's properties");
  return value;
}

std::unique_ptr<OpaqueStream, Result (*)(StreamHandle)> Context::create_stream() {
  StreamHandle stream = nullptr;
  check(api.stream_create(&stream, StreamFlags::non_blocking), "create a stream");
  return {stream, api.stream_destroy};
}

ContextHandle Context::handle() {
  ContextHandle handle = handle_.load(std::memory_order_acquire);
  if (handle) return handle;
  // Two threads may both retain it, which is harmless as it is never released.
  check(api.retain_primary(&handle, device_), "open the GPU");
  check(raise_stack_limit(api, handle), "give each thread LANEWISE_CUDA_STACK_BYTES of stack");
  handle_ = handle;
  return handle;
}

const std::string* Context::intern(const std::string& kernel_name) {
  std::scoped_lock lock(mutex_);
  return &*kernel_names_.insert(kernel_name).first;
}

std::list<LaunchLog>::iterator Context::open_log() {
  std::scoped_lock lock(mutex_);
  return logs_.emplace(logs_.end());
}

void Context::close_log(std::list<LaunchLog>::iterator log) {
  std::scoped_lock lock(mutex_);
  logs_.erase(log);
}

void Context::fail(Result result, std::string_view action) {
  const auto status = static_cast<backend::Status>(result);
  throw backend::Numbered<DeviceError>(
      status, is_fault(status) ? describe_fault(result)
                               : fmt::format("cannot {}: {}", action, api.describe(result)));
}

std::string Context::describe_fault(Result result) {
  std::scoped_lock lock(mutex_);
  if (!fault_.empty()) return fault_;
  std::vector<std::string> suspects;
  for (const LaunchLog& log : logs_) log.append_suspects(suspects);
  const std::string who = suspects.empty()
                              ? "another library's kernel"
                              : fmt::format("kernel '{}'", fmt::join(suspects, "' or '"));
  const std::string what = result == Result::assertion_failed
                               ? "failed an assertion, which the driver prints on standard error"
                               : "crashed: " + api.describe(result);
  fault_ = fmt::format("{} {}; this process cannot use the GPU again", who, what);
  return fault_;
}

}  // namespace lanewise::cuda
