#include "check/suppressions.h"

#include <fmt/ranges.h>
#include <fnmatch.h>

#include <CLI/StringTools.hpp>
#include <sstream>

#include "support/nearest.h"
#include "support/read_file.h"
#include "support/text.h"

namespace lanewise::cli {

void Suppressions::read(const std::filesystem::path& file) {
  std::istringstream lines{std::string(without_byte_order_mark(read_file(file)))};
  const std::vector<std::string> kinds(finding_kinds.begin(), finding_kinds.end());
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    if (CLI::detail::trim(line).empty() || line.starts_with('#')) continue;
    const std::size_t colon = line.find(':');
    const std::string kind = CLI::detail::trim_copy(line.substr(0, colon));
    const std::string pattern =
        colon == std::string::npos ? "" : CLI::detail::trim_copy(line.substr(colon + 1));
    if (pattern.empty())
      throw UsageError(
          fmt::format("{}:{}: write KIND:PATTERN, as in race:reduce_*", file.string(), number));
    if (kind != "*" && std::ranges::count(kinds, kind) == 0) {
      throw UsageError(fmt::format("{}:{}: unknown kind '{}' (the kinds are {}){}", file.string(),
                                   number, kind, fmt::join(kinds, ", "),
                                   suggest_nearest(kind, kinds)));
    }
    rules_.emplace_back(kind, pattern);
  }
}

bool Suppressions::cover(const Finding& finding) const {
  std::vector<std::string> names{finding.report.kernel};
  for (const Calls& stack : finding.stacks) {
    for (const auto& [function, place] : stack.calls) {
      names.insert(names.end(), {function.substr(0, function.find_first_of("(<")), function});
      for (const std::filesystem::path path : {place, split_place(place).first})
        names.insert(names.end(), {path, "." / path, path.filename()});
    }
  }
  return std::ranges::any_of(rules_, [&](const auto& rule) {
    return (rule.first == "*" || rule.first == finding.report.kind) &&
           std::ranges::any_of(names, [&](const std::string& name) {
             return fnmatch(rule.second.c_str(), name.c_str(), 0) == 0;
           });
  });
}

}  // namespace lanewise::cli
