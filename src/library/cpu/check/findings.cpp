#include "cpu/check/findings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cpu/audit/allocations.h"
#include "cpu/fibers/fiber_block.h"
#include "lanewise/error.h"
#include "support/fork_safe_mutex.h"
#include "support/text.h"
#include "support/warn.h"

namespace lanewise::cpu::check {
namespace {

using protocol::CheckSite;

constexpr std::size_t most_findings = 10;
constexpr std::size_t most_audited_findings = 100;

const char* name_of(Bug bug) {
  constexpr std::array names{"out-of-bounds", "misaligned", "use-after-free", "wrong-memory",
                             "uninitialised", "race",       "early-read",     "divergent-barrier",
                             "wrong-mask",    "deadlock",   "lockstep"};
  return names.at(static_cast<std::size_t>(bug));
}

void warn_once(const std::string& text) {
  static auto& mutex = *new ForkSafeMutex;
  static auto& given = *new std::set<std::string>;
  const std::scoped_lock lock(mutex);
  if (given.insert(text.substr(0, text.find('\n'))).second) warn(text);
}

}  // namespace

void Findings::keep(Finding finding) {
  const auto repeats = [&](const Finding& earlier) {
    return earlier.bug == finding.bug && std::minmax(earlier.line, earlier.other_line) ==
                                             std::minmax(finding.line, finding.other_line);
  };
  if (findings_.size() == most_audited_findings || std::ranges::any_of(findings_, repeats)) return;
  findings_.push_back(std::move(finding));
  const auto is_bug = [](const Finding& each) { return each.bug != Bug::lockstep; };
  if (!audit::is_on() && std::ranges::count_if(findings_, is_bug) == most_findings) throw Stop{};
}

void Findings::stop(Bug bug, Actor actor, std::string description, std::uintptr_t address) {
  keep({bug, actor, line(actor), "", std::move(description), address});
  throw Stop{};
}

std::string Findings::who(Actor actor) const {
  return fmt::format("block ({}), thread ({})",
                     fmt::join(index_at(block_of(actor.thread), to_index(config_.grid)), ", "),
                     fmt::join(index_at(rank_of(actor.thread), to_index(config_.block)), ", "));
}

std::string Findings::what(Actor actor) const {
  const CheckSite& at = site(actor);
  if (at.effect == CheckSite::Effect::update) {
    return at.scope == CheckSite::Scope::block ? "block-scoped atomic update" : "atomic update";
  }
  return at.effect == CheckSite::Effect::read ? "read" : "write";
}

void Findings::send(const Finding& finding, const std::string& kernel,
                    const audit::HostStack& launched) const {
  const auto [first, second] = std::minmax(finding.line, finding.other_line);
  audit::report(fmt::format("{} {} {} {}", name_of(finding.bug), kernel, first, second), [&] {
    audit::Report made{name_of(finding.bug),
                       finding.description,
                       {{"launched", launched}},
                       finding.bug == Bug::lockstep,
                       kernel,
                       finding.line,
                       site(finding.actor).calls};
    if (const auto allocation = audit::find_allocation(finding.address))
      allocation->add_history(made);
    return made;
  });
}

void Findings::report(const std::string& kernel, const std::string& failure,
                      const audit::HostStack& launched) const {
  // A read that comes before its write is better explained as the race, and that as the early read.
  const auto is_explained = [&](const Finding& finding) {
    return std::ranges::any_of(findings_, [&](const Finding& cause) {
      if (finding.bug == Bug::uninitialized)
        return cause.bug == Bug::race && cause.other_line == finding.line;
      return finding.bug == Bug::race && cause.bug == Bug::early_read &&
             std::minmax(cause.line, cause.other_line) ==
                 std::minmax(finding.line, finding.other_line);
    });
  };
  std::vector<std::string> parts;
  for (const Finding& finding : findings_) {
    if (is_explained(finding)) continue;
    const std::string text = finding.line + ": " + finding.description;
    if (audit::is_on()) {
      send(finding, kernel, launched);
    } else if (finding.bug == Bug::lockstep) {
      warn_once(text);
    } else {
      parts.push_back(text);
    }
  }
  if (parts.empty()) return;
  throw CheckError(fmt::format("kernel '{}' has {}\n{}{}", kernel, counted(parts.size(), "bug"),
                               fmt::join(parts, "\n"),
                               failure.empty() ? "" : "\nThe kernel then failed: " + failure));
}

}  // namespace lanewise::cpu::check
