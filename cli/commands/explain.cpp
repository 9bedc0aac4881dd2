#include <fmt/format.h>

#include <set>

#include "commands/commands.h"
#include "commands/report.h"
#include "io/svg.h"
#include "job/loaded_job.h"
#include "support/files.h"

namespace lanewise::cli {
namespace {

// Once for all the steps that run the same code.
void print_listings(const Executable& executable, ListingParts parts) {
  const std::vector<Operation> steps = executable.operations();
  std::set<std::pair<std::string, CacheKey>> printed;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (!steps[i].code || !printed.emplace(steps[i].name, steps[i].code->cache_key).second)
      continue;
    const Listing listing = executable.listing(i);
    if (parts.ir) fmt::print("\nIR of step {}, {}:\n{}", i + 1, steps[i].name, listing.ir);
    if (parts.assembly)
      fmt::print("\nassembly of step {}, {}:\n{}", i + 1, steps[i].name, listing.assembly);
  }
}

}  // namespace

Status explain(const ExplainOptions& options) {
  const LoadedJob loaded(read_job(options.job), options.target);
  const Executable& executable = loaded.executable();
  const ListingParts parts{options.ir, options.assembly};
  fmt::print("{}", options.json ? explain_report(loaded, parts) : executable.explain());
  if (!options.json && (parts.ir || parts.assembly)) print_listings(executable, parts);
  std::fflush(stdout);
  if (!options.dot.empty()) write_text(options.dot, executable.to_dot());
  if (!options.svg.empty()) write_text(options.svg, draw_svg(executable.to_dot()));
  return Status::success;
}

}  // namespace lanewise::cli
