#pragma once

#include <map>
#include <string>
#include <utility>

#include "observe/listener.h"

namespace lanewise::observe {

// A reclaimer in Chrome's Trace Event format. The host is one process with its threads, and each
// device is another, whose threads are its streams. Times are in microseconds. Not thread-safe.
class ChromeEvents {
 public:
  void add(const HostSpan& span, int thread, double start, double duration);
  // The sample is finished.
  void add(Sample& sample, double start);

  std::string to_json() const;

 private:
  struct Track {
    int process;
    int thread;
    double busy_until = 0;
  };

  double add_within(const Track& stream, Sample& sample, double start, double limit);
  Track& track(const std::string& process, const char* thread_kind, int thread);
  void append(const auto& event);

  std::map<std::string, int> processes_;
  std::map<std::pair<int, int>, Track> tracks_;
  std::string text_;
};

}  // namespace lanewise::observe
