#pragma once

#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "cpu/audit/host_stack.h"
#include "cpu/check/threads.h"
#include "lanewise/kernel.h"
#include "protocol/checks.h"

namespace lanewise::cpu::check {

enum class Bug {
  out_of_bounds,
  misaligned,
  use_after_free,
  wrong_memory,
  uninitialized,
  race,
  early_read,
  divergent_barrier,
  wrong_mask,
  deadlock,
  lockstep,  // only a warning
};

// Thrown when the launch cannot or need not go on.
struct Stop {};

// The bugs of one launch: one of each kind for a line, or for a pair of lines.
class Findings {
 public:
  Findings(const protocol::CheckTables& tables, const LaunchConfig& config)
      : tables_(tables), config_(config) {}

  // `describe` gives a title and then the details, and is called only for a new finding.
  // `address` leads to the allocation that it is about, if any.
  void add(Bug bug, Actor actor, Actor other, auto describe, std::uintptr_t address = 0) {
    if (seen_.emplace(bug, std::uint32_t(actor.site), std::uint32_t(other.site)).second) {
      keep({bug, actor, line(actor), line(other), describe(), address});
    }
  }
  [[noreturn]] void stop(Bug bug, Actor actor, std::string description, std::uintptr_t address = 0);

  const protocol::CheckSite& site(Actor actor) const { return tables_.sites[actor.site]; }
  const std::string& line(Actor actor) const { return site(actor).line; }
  // Such as "block (1, 0, 0), thread (5, 0, 0)".
  std::string who(Actor actor) const;
  // Such as "atomic update".
  std::string what(Actor actor) const;

  bool empty() const { return findings_.empty(); }
  // Under `lanewise check` it tells the command. Otherwise it throws a CheckError if there are any
  // bugs. `failure` is what else ended the launch.
  void report(const std::string& kernel, const std::string& failure,
              const audit::HostStack& launched) const;

 private:
  struct Finding {
    Bug bug;
    Actor actor;
    std::string line;
    std::string other_line;
    std::string description;
    std::uintptr_t address;
  };

  void keep(Finding finding);
  void send(const Finding& finding, const std::string& kernel,
            const audit::HostStack& launched) const;

  const protocol::CheckTables& tables_;
  const LaunchConfig& config_;
  std::set<std::tuple<Bug, std::uint32_t, std::uint32_t>> seen_;
  std::vector<Finding> findings_;
};

}  // namespace lanewise::cpu::check
