#include <fmt/format.h>

#include "commands/commands.h"
#include "commands/report.h"
#include "io/svg.h"
#include "job/loaded_job.h"
#include "support/files.h"

namespace lanewise::cli {

Status explain(const ExplainOptions& options) {
  const LoadedJob loaded(read_job(options.job), options.target);
  const Executable& executable = loaded.executable();
  fmt::print("{}", options.json ? explain_report(loaded) : executable.explain());
  std::fflush(stdout);
  if (!options.dot.empty()) write_text(options.dot, executable.to_dot());
  if (!options.svg.empty()) write_text(options.svg, draw_svg(executable.to_dot()));
  return Status::success;
}

}  // namespace lanewise::cli
