#include "window/traces.h"

#include <numeric>

namespace lanewise::window {
namespace {

constexpr std::size_t most_traces = 64;
constexpr std::size_t most_remembered = 4096;
// Only a trace's last turn must store its temporaries, and a GPU starts a graph at a fixed cost. A
// longer trace takes longer to plan, and leaves more turns over.
constexpr std::size_t usual_loop_length = 48;
constexpr std::size_t longest_loop = 128;
constexpr int turns_to_be_a_loop = 3;

}  // namespace

bool Traces::extend(Key key) {
  const auto goes_on = [&](const std::shared_ptr<Trace>& trace) {
    return matched_ < trace->keys.size() && trace->keys[matched_] == key;
  };
  if (std::ranges::none_of(matched_ == 0 ? traces_ : candidates_, goes_on)) return false;
  if (matched_ == 0) std::ranges::copy_if(traces_, std::back_inserter(candidates_), goes_on);
  std::erase_if(candidates_, std::not_fn(goes_on));
  ++matched_;
  for (const auto& trace : candidates_) {
    if (trace->keys.size() == matched_) longest_ = trace;
  }
  return true;
}

bool Traces::may_grow() const {
  return std::ranges::any_of(candidates_,
                             [&](const auto& trace) { return trace->keys.size() > matched_; });
}

void Traces::restart() {
  candidates_.clear();
  longest_ = nullptr;
  matched_ = 0;
}

void Traces::note_single(Key key) {
  last_trace_ = 0;
  if (stretch_.size() == 2 * longest_period)
    stretch_.erase(stretch_.begin(), stretch_.begin() + longest_period);
  find_loop(key);
  ++stretch_length_;
}

void Traces::find_loop(Key key) {
  const std::size_t most = std::min(stretch_.size(), longest_period);
  const Key* end = stretch_.data() + stretch_.size();
  bool is_any_due = false;
  const auto is_due = [&](std::uint32_t period) {
    return agreements_[period] == (turns_to_be_a_loop - 1) * period;
  };
  for (std::uint32_t period = 1; period <= most; ++period) {
    agreements_[period] = *(end - period) == key ? agreements_[period] + 1 : 0;
    is_any_due |= is_due(period);
  }
  stretch_.push_back(key);
  // A multiple of a period that holds is no loop of its own.
  std::uint32_t longest_agreement = 0;
  for (std::uint32_t period = 1; is_any_due && period <= most; ++period) {
    if (is_due(period) && agreements_[period] > longest_agreement)
      add_loop(std::span(stretch_).last(period));
    longest_agreement = std::max(longest_agreement, agreements_[period]);
  }
}

void Traces::add_loop(std::span<const Key> turn) {
  // An even number of turns keeps an argument that alternates constant in each place.
  std::size_t turns =
      std::clamp<std::size_t>(align_up(ceil_div(usual_loop_length, turn.size()), 2), 4, 16);
  while (turns > 1 && turns * turn.size() > longest_loop) turns /= 2;
  std::vector<Key> keys;
  while (turns-- > 0) keys.insert(keys.end(), turn.begin(), turn.end());
  add(std::move(keys), std::reduce(turn.begin(), turn.end()), /*is_loop=*/true);
}

void Traces::note_trace(const Trace& trace) {
  end_stretch();
  repeats_ = std::exchange(last_trace_, trace.identity) == trace.identity ? repeats_ + 1 : 1;
  if (!trace.is_loop && repeats_ == turns_to_be_a_loop) add_loop(trace.keys);
}

void Traces::note_break() {
  end_stretch();
  last_trace_ = 0;
}

void Traces::end_stretch() {
  if (stretch_length_ > 1 && stretch_length_ <= longest_period) {
    const Key identity = std::accumulate(stretch_.begin(), stretch_.end(), Key{0}, mix);
    if (seen_once_.size() == most_remembered) seen_once_.clear();
    if (!seen_once_.insert(identity).second) add(stretch_, identity, /*is_loop=*/false);
  }
  std::fill_n(agreements_.begin(), std::min(stretch_.size() + 1, agreements_.size()), 0);
  stretch_.clear();
  stretch_length_ = 0;
}

void Traces::add(std::vector<Key> keys, Key identity, bool is_loop) {
  if (known_.size() == most_remembered || !known_.insert(identity).second) return;
  if (std::ranges::any_of(traces_, [&](const auto& trace) { return trace->keys == keys; })) return;
  if (traces_.size() == most_traces) traces_.erase(traces_.begin());
  traces_.push_back(std::make_shared<Trace>(std::move(keys), identity, is_loop));
}

void Traces::drop(const Trace& trace) {
  std::erase_if(traces_, [&](const auto& each) { return each.get() == &trace; });
}

}  // namespace lanewise::window
