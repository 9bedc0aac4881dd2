#pragma once

#include <optional>
#include <span>
#include <string>

#include "job/loaded_job.h"
#include "lanewise/cache.h"
#include "lanewise/metrics.h"

namespace lanewise::cli {

struct Timing {
  double median_ms = 0;
  double min_ms = 0;
  std::size_t runs = 0;
};

// A rate is absent if the analysis cannot count the work.
struct Throughput {
  std::optional<double> gigabytes_per_second;
  std::optional<double> gigaflops;
  std::optional<MachineLimits> limits;
};

// Which parts of each step's Listing to show.
struct ListingParts {
  bool ir = false;
  bool assembly = false;
};

// All the JSON that the commands write. Each text ends with a newline. See docs/reference/jobs.md.
std::string run_report(const LoadedJob& loaded, double run_ms, const Metrics& metrics);
std::string bench_report(const LoadedJob& loaded, const Timing& timing, const Throughput& rates);
std::string explain_report(const LoadedJob& loaded, ListingParts parts);
std::string devices_report(std::span<const Device> devices);
std::string cache_report(std::span<const CacheRecord> records);

// In UTC, as RFC 3339 has it.
std::string format_time(std::chrono::system_clock::time_point time);

}  // namespace lanewise::cli
