#include "cpu/run/device_printf.h"

#include <atomic>
#include <cstdio>
#include <cstring>
#include <string>
#include <string_view>

#include "support/fork_safe_mutex.h"

namespace lanewise::cpu {
namespace {

class Output {
 public:
  void hold() { most_held_ = 1 << 20; }

  void add(const std::string& text) {
    const std::scoped_lock lock(mutex_);
    held_ += text;
    if (held_.size() > most_held_) write();
    is_empty_ = held_.empty();
  }

  void release() {
    if (is_empty_) return;
    const std::scoped_lock lock(mutex_);
    write();
    is_empty_ = true;
  }

 private:
  void write() {
    std::fwrite(held_.data(), 1, held_.size(), stdout);
    held_.clear();
  }

  ForkSafeMutex mutex_{[this] { held_.clear(); }};
  std::string held_;
  std::atomic<std::size_t> most_held_ = 0;
  std::atomic<bool> is_empty_ = true;
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): kernels may outlive static objects
Output& output = *new Output;

class Formatter {
 public:
  Formatter(std::string_view format, const std::byte* arguments)
      : rest_(format), arguments_(arguments) {}

  int print() {
    while (!rest_.empty()) {
      text_ += take_up_to(rest_.find('%'));
      if (!rest_.empty()) convert();
    }
    output.add(text_);
    return argument_count_;
  }

 private:
  std::string_view take_up_to(std::size_t end) {
    const std::string_view taken = rest_.substr(0, end);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  template <class T>
  T next_argument() {
    offset_ = (offset_ + sizeof(T) - 1) / sizeof(T) * sizeof(T);
    T value{};
    std::memcpy(static_cast<void*>(&value), arguments_ + offset_, sizeof(T));
    offset_ += sizeof(T);
    ++argument_count_;
    return value;
  }

  void append(const std::string& specification, auto value) {
    const int size = std::snprintf(nullptr, 0, specification.c_str(), value);
    if (size <= 0) return;
    text_.resize(text_.size() + size);
    std::snprintf(&text_[text_.size() - size], size + 1, specification.c_str(), value);
  }

  // The percent sign, flags, width and precision, with each star replaced by its argument.
  std::string take_layout() {
    std::string layout;
    for (const char c : take_up_to(rest_.find_first_not_of("-+ #0123456789.*", 1))) {
      if (c != '*') {
        layout += c;
      } else if (const int value = next_argument<int>(); value < 0 && layout.ends_with('.')) {
        layout.pop_back();
      } else {
        layout += std::to_string(value);
      }
    }
    return layout;
  }

  void convert() {
    const std::string layout = take_layout();
    const std::string size(take_up_to(rest_.find_first_not_of("hljztL")));
    const std::string kind(take_up_to(1));
    const auto is_one_of = [&](const char* kinds) { return kind.find_first_of(kinds) == 0; };
    if (is_one_of("diouxX") && !size.empty() && size[0] != 'h') {
      append(layout + "ll" + kind, next_argument<long long>());
    } else if (is_one_of("diouxX")) {
      append(layout + size + kind, next_argument<int>());
    } else if (is_one_of("fFeEgGaA")) {
      append(layout + kind, next_argument<double>());
    } else if (kind == "c") {
      append(layout + kind, next_argument<int>());
    } else if (is_one_of("sp")) {
      append(layout + kind, next_argument<const char*>());
    } else {
      text_ += kind == "%" ? kind : layout + size + kind;
    }
  }

  std::string_view rest_;
  const std::byte* arguments_;
  std::size_t offset_ = 0;
  int argument_count_ = 0;
  std::string text_;
};

}  // namespace

void hold_printed_text() { output.hold(); }

void release_printed_text() { output.release(); }

int device_printf(const char* format, const std::byte* arguments) {
  return format ? Formatter(format, arguments).print() : -1;
}

}  // namespace lanewise::cpu
