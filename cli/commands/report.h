#pragma once

#include <span>
#include <string>

#include "job/loaded_job.h"

namespace lanewise::cli {

struct Timing {
  double median_ms = 0;
  double min_ms = 0;
  std::size_t runs = 0;
};

// All the JSON that the commands write. Each text ends with a newline. See docs/jobs.md.
std::string run_report(const LoadedJob& loaded, double run_ms);
std::string bench_report(const LoadedJob& loaded, const Timing& timing);
std::string explain_report(const LoadedJob& loaded);
std::string devices_report(std::span<const Device> devices);

}  // namespace lanewise::cli
