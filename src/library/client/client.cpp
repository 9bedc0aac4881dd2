#include "client/client.h"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <list>
#include <thread>

#include "client/compiler_process.h"
#include "lanewise/error.h"
#include "protocol/channel.h"
#include "support/background.h"
#include "support/compile_count.h"
#include "support/fork_safe_mutex.h"
#include "support/long_mutex.h"

namespace lanewise::protocol {
namespace {

// A process that a large compile has left with more memory than this is not kept.
constexpr std::size_t most_idle_bytes = 512 << 20;

// Each process serves one request at a time, so a crash costs only the request that caused it.
class ProcessPool {
 public:
  using Processes = std::list<CompilerProcess>;

  Processes::iterator acquire() {
    std::unique_lock<std::mutex> lock(mutex_);
    released_.wait(lock, [&] { return busy_.size() < limit_; });
    idle_.remove_if([](const CompilerProcess& process) { return process.has_ended(); });
    if (idle_.empty()) idle_.emplace_front();
    busy_.splice(busy_.begin(), idle_, idle_.begin());
    return busy_.begin();
  }

  void release(Processes::iterator process) {
    std::scoped_lock lock(mutex_);
    idle_.splice(idle_.begin(), busy_, process);
    released_.notify_one();
  }

  void discard(Processes::iterator process) {
    std::scoped_lock lock(mutex_);
    busy_.erase(process);
    released_.notify_one();
  }

 private:
  void forget_parents_processes() {
    idle_.splice(idle_.end(), busy_);
    for (CompilerProcess& process : idle_) process.disown();
    idle_.clear();
    std::construct_at(&released_);  // its waiters were the parent's threads
  }

  ForkSafeMutex mutex_{[this] { forget_parents_processes(); }};
  std::condition_variable released_;
  Processes idle_, busy_;
  const std::size_t limit_ = std::clamp(std::thread::hardware_concurrency(), 2u, 16u);
};

Message ask(std::string_view request_type, std::string_view request) {
  static Lazy<ProcessPool> lazy_pool;
  ProcessPool& pool = lazy_pool.get([] { return new ProcessPool; });
  const auto process = pool.acquire();
  std::optional<Message> reply;
  try {
    process->wait_until_started();
    const CompileBudget budget(*process);
    if (send_message(process->socket(), request_type, request)) {
      budget.wait_for_reply();
      reply = receive_message(process->socket());
    }
  } catch (...) {
    pool.discard(process);
    throw;
  }
  if (!reply || reply->label == label::crashed) {
    pool.discard(process);
    throw CompileError(fmt::format(
        "the compiler crashed ({}); very deep nesting or a lack of memory can cause this",
        reply ? reply->body : "Killed"));
  }
  if (reply->label == label::fatal_error || process->resident_bytes() > most_idle_bytes) {
    pool.discard(process);
  } else {
    pool.release(process);
  }
  return std::move(*reply);
}

}  // namespace

std::string exchange(std::string_view request_type, std::string_view request) {
  const LongMutex::Waiting waiting;
  Background::wait_to_compile();
  ++compiler_runs;
  Message reply = ask(request_type, request);
  if (reply.label == label::reply) return std::move(reply.body);
  if (reply.label == label::usage_error) throw UsageError(reply.body);
  if (reply.label == label::internal_error) throw InternalError(reply.body);
  throw CompileError(reply.body);
}

}  // namespace lanewise::protocol
