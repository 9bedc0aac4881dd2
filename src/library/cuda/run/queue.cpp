#include "cuda/run/queue.h"

#include <thread>

#include "cuda/run/library_call.h"
#include "cuda/run/marker.h"
#include "cuda/run/module.h"
#include "cuda/run/nested_tally.h"
#include "cuda/run/product.h"
#include "cuda/run/replay.h"
#include "cuda/run/shared_stream.h"
#include "cuda/run/textures.h"
#include "cuda/run/workspace.h"

namespace lanewise::cuda {
namespace {

class Queue final : public backend::Queue {
 public:
  // An adopted stream's owner may destroy it once the queue is closed.
  Queue(Context& context, StreamHandle stream, bool is_adopted)
      : context_(context),
        api_(context.api),
        log_(context.open_log()),
        stream_(stream),
        is_adopted_(is_adopted) {
    if (is_adopted_) share();
  }

  ~Queue() override {
    context_.close_log(log_);
    if (!stream_ || stream_ == legacy_stream() || is_adopted_) return;
    if (is_shared_) shared_->give_back();
    const Context::Scope scope(context_);
    api_.stream_destroy(stream_);
  }

  void launch(const backend::Code& code, const LaunchConfig& config,
              std::span<const std::byte> arguments) override {
    const Context::Current current(context_);
    const auto& function = static_cast<const Function&>(code);
    if (!function.children && !function.needs_counter()) {
      return function.launch(stream(), *log_, config, arguments.data());
    }
    with_workspace([&](Workspace& workspace) {
      if (function.children) {
        return launch_with_children(function, config, arguments.data(), workspace.nested);
      }
      function.launch(stream(), *log_, config, arguments.data(), nullptr,
                      workspace.counter.address());
    });
  }

  void copy(const backend::CopyCommand& command) override {
    const Context::Scope scope(context_);
    context_.check(submit_copy(api_, command, stream()), "copy memory");
  }

  void fill(const backend::FillCommand& command) override {
    const Context::Scope scope(context_);
    const auto [to, pitch, word, word_bytes, width, height] = describe_fill(command);
    const auto fill_rows = word_bytes == 1   ? api_.fill_bytes
                           : word_bytes == 2 ? api_.fill_shorts
                                             : api_.fill_words;
    context_.check(word_bytes == 1 && height == 1
                       ? api_.fill(to, word, width, stream())
                       : fill_rows(to, pitch, word, width, height, stream()),
                   "fill memory");
  }

  void call(std::function<void()> function) override {
    using Function = std::function<void()>;
    const Context::Scope scope(context_);
    auto held = std::make_unique<Function>(std::move(function));
    const auto run = [](void* each) {
      (*std::unique_ptr<Function>(static_cast<Function*>(each)))();
    };
    context_.check(api_.call(stream(), run, held.get()), "call a host function");
    std::ignore = held.release();
  }

  void multiply(const backend::ProductCommand& command) override {
    with_workspace(
        [&](Workspace& workspace) { workspace.products.submit(command, stream(), *log_); });
  }

  void call_library(const backend::LibraryCommand& command) override {
    const Context::Scope scope(context_);
    static_cast<const CapturedCall&>(*command.call).launch(stream());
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
    if (is_shared_ && !timed) return shared_->mark();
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

  bool is_idle() override {
    const auto query = [this] { return observe(api_.stream_query) != Result::not_ready; };
    return is_shared_ ? shared_->check(query) : query();
  }

  void drain() override {
    if (!is_adopted_) {
      if (!is_captured()) observe(api_.stream_synchronize);
    } else if (!is_idle()) {
      shared_->wait();
      is_idle();  // clears the log of suspects
    }
  }

  void report_fault() override { context_.report_fault(); }

  void* native_handle() override {
    if (!is_shared_) share();
    return stream_;
  }

  bool is_captured() override { return is_shared_ && shared_->is_captured(); }

  void keep_for_capture(const std::shared_ptr<const void>& resource) override {
    context_.captures().keep(stream_, resource);
  }

  void close() noexcept override {
    if (is_adopted_) shared_->give_back();
  }

 private:
  // From now on another library may be capturing the stream.
  void share() {
    const Context::Scope scope(context_);
    const std::scoped_lock lock(workspace_.mutex);
    if (!shared_) shared_ = std::make_shared<SharedStream>(context_, stream());
    is_shared_ = true;
  }

  void with_workspace(const std::function<void(Workspace&)>& submit) {
    const Context::Scope scope(context_);
    const auto of_capture = is_captured() ? context_.captures().workspace_for(stream_) : nullptr;
    Workspace& workspace = of_capture ? *of_capture : workspace_;
    const std::scoped_lock lock(workspace.mutex);
    submit(workspace);
  }

  void launch_with_children(const Function& parent, const LaunchConfig& config,
                            const std::byte* arguments, NestedQueue& queue) {
    queue.reserve(parent);
    const AlignedBytes setup = queue.arguments(parent, arguments);
    submit_nested(queue, [&] {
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
    auto created = context_.create_stream();
    StreamHandle none = nullptr;
    if (stream_.compare_exchange_strong(none, created.get())) return created.release();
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
  std::atomic<StreamHandle> stream_;
  const bool is_adopted_;
  std::shared_ptr<SharedStream> shared_;
  std::atomic<bool> is_shared_ = false;  // once `shared_` is set
  Workspace workspace_{context_, WorkMemory::Outgrown::released};
  Tallies tallies_{context_};
  std::atomic<std::thread::id> tallying_thread_;
  std::unique_ptr<backend::NestedTally> tally_;
};

}  // namespace

std::unique_ptr<backend::Queue> adopt_queue(Context& context, StreamHandle stream) {
  // The handles up to 2 name default streams.
  const bool is_default = reinterpret_cast<std::uintptr_t>(stream) <= 2;
  return std::make_unique<Queue>(context, is_default ? legacy_stream() : stream, true);
}

std::unique_ptr<backend::Queue> create_queue(Context& context, StreamHandle stream) {
  return std::make_unique<Queue>(context, stream, false);
}

}  // namespace lanewise::cuda
