#include "cuda/run/queue.h"

#include <thread>

#include "cuda/run/lent_stream.h"
#include "cuda/run/marker.h"
#include "cuda/run/module.h"
#include "cuda/run/nested_tally.h"
#include "cuda/run/product.h"
#include "cuda/run/replay.h"
#include "cuda/run/textures.h"

namespace lanewise::cuda {
namespace {

class Queue : public backend::Queue {
 public:
  explicit Queue(Context& context, StreamHandle stream = nullptr)
      : context_(context), api_(context.api), log_(context.open_log()), stream_(stream) {}
  ~Queue() override {
    context_.close_log(log_);
    if (!stream_) return;
    const Context::Scope scope(context_);
    api_.stream_destroy(stream_);
  }

  void launch(const backend::Code& code, const LaunchConfig& config,
              std::span<const std::byte> arguments) override {
    const Context::Current current(context_);
    const auto& function = static_cast<const Function&>(code);
    if (function.children) return launch_with_children(function, config, arguments.data());
    function.launch(stream(), *log_, config, arguments.data());
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    const Context::Scope scope(context_);
    context_.check(submit_copy(api_, to, from, bytes, stream()), "copy memory");
  }

  void zero(void* to, std::size_t bytes) override {
    const Context::Scope scope(context_);
    context_.check(api_.fill(to, 0, bytes, stream()), "clear memory");
  }

  void multiply(const backend::ProductCommand& command) override {
    const Context::Scope scope(context_);
    products_.submit(command, stream(), *log_);
  }

  void replay(const backend::Replay& replay) override {
    const Context::Scope scope(context_);
    const auto& graph = static_cast<const Replay&>(replay);
    if (!graph.nested().board()) return graph.launch(stream(), *log_);
    submit_nested(graph.nested(), [&] { graph.launch(stream(), *log_); });
  }

  void start_tally() override { tallying_thread_ = std::this_thread::get_id(); }

  std::unique_ptr<backend::NestedTally> finish_tally() override {
    tallying_thread_ = std::thread::id();
    return std::move(tally_);
  }

  std::shared_ptr<backend::Marker> record(bool timed) override {
    const Context::Scope scope(context_);
    auto marker = std::make_shared<Marker>(context_, timed);
    context_.check(marker->record(stream()), "record an event");
    return marker;
  }

  void wait(const std::shared_ptr<backend::Marker>& marker) override {
    const Context::Scope scope(context_);
    context_.check(api_.stream_wait(stream(), static_cast<Marker&>(*marker).event(), 0),
                   "wait for an event");
  }

  bool is_idle() override { return observe(api_.stream_query) != Result::not_ready; }

  void drain() override { observe(api_.stream_synchronize); }

  void report_fault() override { context_.report_fault(); }

  void* native_handle() override {
    const Context::Scope scope(context_);
    return stream();
  }

 protected:
  void disown_stream() { stream_ = nullptr; }

 private:
  // No other parent may come between the two, because they share the queue.
  void launch_with_children(const Function& parent, const LaunchConfig& config,
                            const std::byte* arguments) {
    const Context::Scope scope(context_);
    const std::scoped_lock lock(launching_parent_);
    nested_.reserve(parent);
    const AlignedBytes setup = nested_.arguments(parent, arguments);
    submit_nested(nested_, [&] {
      parent.launch(stream(), *log_, config, arguments, setup.data());
      parent.children->resident().launch(stream(), *log_, parent.children->config(), setup.data());
    });
  }

  void submit_nested(const NestedQueue& queue, const std::function<void()>& submit) {
    if (tallying_thread_ != std::this_thread::get_id()) return submit();
    tally_ = tallies_.count(queue, stream(), submit);
  }

  // The context is current. A device that is only listed never creates its streams.
  StreamHandle stream() {
    if (StreamHandle stream = stream_) return stream;
    StreamHandle created = nullptr;
    context_.check(api_.stream_create(&created, StreamFlags::non_blocking), "create a stream");
    StreamHandle none = nullptr;
    if (!stream_.compare_exchange_strong(none, created)) api_.stream_destroy(created);
    return stream_;
  }

  Result observe(Result (*query)(StreamHandle)) {
    if (!stream_) return Result::success;
    const Context::Scope scope(context_);
    const std::uint64_t launched = log_->position();
    const Result result = context_.note(query(stream_));
    if (result == Result::success) log_->clear_up_to(launched);
    return result;
  }

  Context& context_;
  const Driver& api_;
  const std::list<LaunchLog>::iterator log_;
  ProductRunner products_{context_};
  std::atomic<StreamHandle> stream_;
  std::mutex launching_parent_;
  NestedQueue nested_{context_};
  Tallies tallies_{context_};
  std::atomic<std::thread::id> tallying_thread_;
  std::unique_ptr<backend::NestedTally> tally_;
};

// Its stream's owner may be capturing it, and may destroy it once the queue is closed.
class AdoptedQueue final : public Queue {
 public:
  AdoptedQueue(Context& context, StreamHandle stream)
      : Queue(context, stream), lent_(std::make_shared<LentStream>(context, stream)) {}
  ~AdoptedQueue() override { disown_stream(); }

  std::shared_ptr<backend::Marker> record(bool timed) override {
    return timed ? Queue::record(true) : lent_->mark();
  }
  bool is_idle() override {
    return lent_->check([this] { return Queue::is_idle(); });
  }
  void drain() override {
    if (is_idle()) return;
    lent_->wait();
    is_idle();  // clears the log of suspects
  }
  bool is_captured() override { return lent_->is_captured(); }
  void close() noexcept override { lent_->give_back(); }

 private:
  const std::shared_ptr<LentStream> lent_;
};

}  // namespace

std::unique_ptr<backend::Queue> adopt_queue(Context& context, StreamHandle stream) {
  // The handles up to 2 name default streams. The legacy one means the same in every thread, and
  // is ordered with the others.
  constexpr std::uintptr_t legacy = 1;
  const bool is_default = reinterpret_cast<std::uintptr_t>(stream) <= 2;
  return std::make_unique<AdoptedQueue>(
      context, is_default ? reinterpret_cast<StreamHandle>(legacy) : stream);
}

std::unique_ptr<backend::Queue> create_queue(Context& context) {
  return std::make_unique<Queue>(context);
}

}  // namespace lanewise::cuda
