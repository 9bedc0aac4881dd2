#pragma once

// Finds races between streams, by what a GPU would order and not by what has happened to run first.

#include "cpu/audit/operation.h"

namespace lanewise::cpu::audit {

// A stream, or a branch of a graph. One thread uses it at a time.
class Timeline {
 public:
  Timeline();

  const Clock& clock() const { return clock_; }
  void follow(const Clock& other);
  // The operation counts as running until `finish`.
  std::shared_ptr<Operation> add(std::string name, const HostStack& stack);

 private:
  std::uint64_t number_;
  Clock clock_;
};

// Compares an operation that has ended with those that nothing orders it with.
void finish(const std::shared_ptr<Operation>& operation);
// The host has learnt that all this has ended. Its threads count as one.
void note_seen(const Clock& clock);
// The host goes on, after it has submitted work or waited for some.
void guard_host(const HostStack& where);

}  // namespace lanewise::cpu::audit
