#include "commands/profile.h"

#include <fmt/format.h>

#include <set>

#include "io/mailbox.h"
#include "lanewise/plan.h"
#include "protocol/profile_report.h"
#include "support/files.h"

namespace lanewise::cli {
namespace {

using protocol::ProfileReport;
using protocol::ProfileRow;

constexpr std::size_t usual_rows = 20;
constexpr std::size_t usual_fusions = 8;
constexpr std::size_t longest_name = 70;

// Of all the command's processes.
struct Totals : ProfileReport {
  void add(const ProfileReport& report) {
    for (const ProfileRow& row : report.rows) add(row);
    for (const std::string& fusion : report.fusions) {
      if (std::ranges::count(fusions, fusion) == 0) fusions.push_back(fusion);
    }
    cache_hits += report.cache_hits;
    compilations += report.compilations;
    compile_milliseconds += report.compile_milliseconds;
    if (!report.trace.empty()) add_events(nlohmann::json::parse(report.trace).at("traceEvents"));
    ++processes;
  }

  void add(const ProfileRow& row) {
    const auto sum = std::ranges::find_if(rows, [&](const ProfileRow& each) {
      return each.device == row.device && each.kind == row.kind && each.name == row.name;
    });
    if (sum == rows.end()) return rows.push_back(row);
    sum->count += row.count;
    for (const auto field :
         {&ProfileRow::milliseconds, &ProfileRow::bytes, &ProfileRow::bytes_milliseconds,
          &ProfileRow::float_operations, &ProfileRow::float_milliseconds})
      *sum.*field += row.*field;
    sum->child_launches += row.child_launches;
    sum->max_depth = std::max(sum->max_depth, row.max_depth);
  }

  // Each process numbers its tracks from the same start.
  void add_events(const nlohmann::json& more) {
    constexpr int numbers_for_each = 100'000;
    for (nlohmann::json event : more) {
      for (const char* number : {"pid", "tid"})
        event[number] = event[number].get<int>() + processes * numbers_for_each;
      events.push_back(std::move(event));
    }
  }

  int processes = 0;
  nlohmann::json events = nlohmann::json::array();
};

// In billions for each second, and as a share of the limit unless that is 0.
std::string format_rate(double amount, double milliseconds, double limit) {
  if (milliseconds == 0) return "";
  const double rate = amount / milliseconds / 1e6;
  return fmt::format("{:.1f} {:>6}", rate,
                     limit == 0 ? "" : fmt::format("({:.0f}%)", 100 * rate / limit));
}

std::string format_table(const std::string& device, const Totals& totals,
                         const MachineLimits& limits, std::size_t most_rows) {
  std::vector<ProfileRow> rows;
  std::ranges::copy_if(totals.rows, std::back_inserter(rows),
                       [&](const ProfileRow& row) { return row.device == device; });
  double busy = 0;
  for (const ProfileRow& row : rows) busy += row.milliseconds;
  constexpr std::string_view line = "{:>10} {:>6} {:>8} {:>10} {:>14} {:>15}  {}\n";
  std::string text = fmt::format(
      "lanewise profile: {} worked for {:.1f} ms; its limits are {:.0f} GB/s and {:.0f} "
      "GFLOP/s\n\n",
      device, busy, limits.gigabytes_per_second, limits.gigaflops);
  text += fmt::format(line, "ms", "share", "count", "each, us", "GB/s       ", "GFLOP/s       ",
                      "work");
  for (const ProfileRow& row : std::span(rows).first(std::min(rows.size(), most_rows))) {
    const bool is_kernel = row.kind == "launch";
    std::string name = row.name.size() > longest_name && most_rows == usual_rows
                           ? row.name.substr(0, longest_name) + "..."
                           : row.name;
    if (!is_kernel) name = fmt::format("[{}]", name);
    if (row.child_launches > 0)
      name +=
          fmt::format(", with {} nested launches to depth {}", row.child_launches, row.max_depth);
    text += fmt::format(
        line, fmt::format("{:.3f}", row.milliseconds),
        fmt::format("{:.1f}%", busy == 0 ? 0 : 100 * row.milliseconds / busy), row.count,
        fmt::format("{:.1f}", 1000 * row.milliseconds / static_cast<double>(row.count)),
        format_rate(row.bytes, row.bytes_milliseconds, is_kernel ? limits.gigabytes_per_second : 0),
        format_rate(row.float_operations, row.float_milliseconds, limits.gigaflops), name);
  }
  if (rows.size() > most_rows)
    text += fmt::format("and {} more, which --all lists\n", rows.size() - most_rows);
  return text + '\n';
}

std::string format_fusions(const std::vector<std::string>& fusions, std::size_t most) {
  if (fusions.empty())
    return "fusion: no sequence of launches had a plan by the time the program ended\n";
  std::string text;
  for (const std::string& fusion : std::span(fusions).first(std::min(fusions.size(), most)))
    text += "fusion: " + fusion + '\n';
  return fusions.size() > most
             ? text + fmt::format("fusion: and {} more, which --all lists\n", fusions.size() - most)
             : text;
}

}  // namespace

Status profile(const ProfileOptions& options) {
  for (const auto& file : {options.trace, options.json}) {
    if (!file.empty()) PendingFile{file};  // before a long run, in case it cannot be written
  }
  Mailbox mailbox(protocol::profile_setting);
  setenv(protocol::profile_trace_setting, options.trace.empty() ? "" : "1", 1);
  Totals totals;
  const int status = mailbox.run(options.command, [&](const nlohmann::json& report) {
    totals.add(report.get<ProfileReport>());
  });
  if (totals.rows.empty())
    return static_cast<Status>(Mailbox::complain_of_silence(options.command, status));
  std::ranges::sort(totals.rows, std::greater(), &ProfileRow::milliseconds);

  nlohmann::json json = static_cast<const ProfileReport&>(totals);
  json.erase("trace");
  std::set<std::string> devices;
  for (const ProfileRow& row : totals.rows) devices.insert(row.device);
  for (const std::string& device : devices) {
    const MachineLimits limits = measure_limits(Target{.device = device}.open_device());
    json["limits"][device] = {{"gigabytes_per_second", limits.gigabytes_per_second},
                              {"gigaflops", limits.gigaflops}};
    fmt::print(stderr, "{}",
               format_table(device, totals, limits, options.lists_all ? SIZE_MAX : usual_rows));
  }
  fmt::print(stderr, "{}cache: {} hits, and {} compilations that took {:.0f} ms\n",
             format_fusions(totals.fusions, options.lists_all ? SIZE_MAX : usual_fusions),
             totals.cache_hits, totals.compilations, totals.compile_milliseconds);
  if (!options.json.empty()) write_text(options.json, json.dump(2) + '\n');
  if (!options.trace.empty())
    write_text(
        options.trace,
        nlohmann::json{{"displayTimeUnit", "ms"}, {"traceEvents", totals.events}}.dump() + '\n');
  return static_cast<Status>(status);
}

}  // namespace lanewise::cli
