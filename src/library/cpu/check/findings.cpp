#include "cpu/check/findings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cpu/fibers/fiber_block.h"
#include "lanewise/error.h"

namespace lanewise::cpu::check {
namespace {

using protocol::CheckSite;

constexpr std::size_t most_findings = 10;

}  // namespace

void Findings::keep(Finding finding) {
  const auto repeats = [&](const Finding& earlier) {
    return earlier.bug == finding.bug && std::minmax(earlier.line, earlier.other_line) ==
                                             std::minmax(finding.line, finding.other_line);
  };
  if (std::ranges::any_of(findings_, repeats)) return;
  findings_.push_back(std::move(finding));
  if (findings_.size() == most_findings) throw Stop{};
}

void Findings::stop(Bug bug, Actor actor, std::string description) {
  keep({bug, line(actor), "", std::move(description)});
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

void Findings::report(const std::string& kernel, const std::string& failure) const {
  // A read that comes before its write is better explained as the race.
  const auto is_explained = [&](const Finding& finding) {
    return finding.bug == Bug::uninitialized &&
           std::ranges::any_of(findings_, [&](const Finding& race) {
             return race.bug == Bug::race && race.other_line == finding.line;
           });
  };
  std::vector<std::string> parts;
  for (const Finding& finding : findings_) {
    if (!is_explained(finding)) parts.push_back(finding.line + ": " + finding.description);
  }
  if (parts.empty()) return;
  throw CheckError(fmt::format("kernel '{}' has {} bug{}\n{}{}", kernel, parts.size(),
                               parts.size() == 1 ? "" : "s", fmt::join(parts, "\n"),
                               failure.empty() ? "" : "\nThe kernel then failed: " + failure));
}

}  // namespace lanewise::cpu::check
