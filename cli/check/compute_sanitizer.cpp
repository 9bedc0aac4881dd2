#include "check/compute_sanitizer.h"

#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <regex>

#include "check/check.h"
#include "lanewise/error.h"
#include "lanewise/version.h"

namespace lanewise::cli {
namespace {

const auto& kinds_by_tool() {
  static const std::map<std::string, std::set<std::string>> kinds{
      {"memcheck",
       {"out-of-bounds", "misaligned", "use-after-free", "wrong-memory", "fault", "leak",
        "unread-error"}},
      {"racecheck", {"race", "early-read", "lockstep", "stream-race", "host-race"}},
      {"initcheck", {"uninitialised"}},
      {"synccheck", {"divergent-barrier", "wrong-mask", "deadlock"}}};
  return kinds;
}

// They tune what we do not need, or ask for what we always do.
constexpr std::array ignored_options{"--target-processes",
                                     "--racecheck-report",
                                     "--racecheck-detect-level",
                                     "--racecheck-memcpy-async",
                                     "--racecheck-num-workers",
                                     "--show-backtrace",
                                     "--print-level",
                                     "--launch-timeout",
                                     "--padding",
                                     "--track-stream-ordered-races",
                                     "--destroy-on-device-error",
                                     "--check-device-heap",
                                     "--demangle",
                                     "--force-blocking-launches",
                                     "--check-exit-code",
                                     "--num-callers-host",
                                     "--num-callers-device",
                                     "--max-connections",
                                     "--check-api-memory-access",
                                     "--require-cuda-init"};

// A filter is such as "kns=reduce", with commas between conditions.
std::regex to_regex(const std::string& filter) try {
  std::string pattern = "^";
  for (const std::string& condition : CLI::detail::split(filter, ',')) {
    const std::string key = condition.substr(0, condition.find('='));
    const std::string value = condition.substr(std::min(key.size() + 1, condition.size()));
    const std::string literal = std::regex_replace(value, std::regex(R"([^\w])"), R"(\$&)");
    if (key == "kne" || key == "kernel_name") {
      pattern += "(?=" + literal + "$)";
    } else if (key == "kns" || key == "kernel_substring" || key == "regex") {
      pattern += "(?=.*(" + (key == "regex" ? value : literal) + "))";
    } else {
      throw UsageError(
          fmt::format("'{}' is no filter; use kne=NAME, kns=PART or regex=PATTERN", filter));
    }
  }
  return std::regex(pattern);
} catch (const std::regex_error& error) {
  throw UsageError(fmt::format("the filter '{}' has a bad pattern: {}", filter, error.what()));
}

struct Selection {
  std::string tool;
  std::string leak_check;
  std::string api_errors;
  std::vector<std::regex> wanted, unwanted;

  bool operator()(protocol::CheckReport& report) const {
    const auto matches = [&](const std::regex& filter) {
      return std::regex_search(report.kernel, filter);
    };
    const auto is_kept = [&](const std::string& choice) {
      if (!choice.empty()) report.is_warning = false;
      return choice != "no";
    };
    if (report.kind == "leak" && !is_kept(leak_check)) return false;
    if (report.kind == "unread-error" && !is_kept(api_errors)) return false;
    if (!tool.empty() && !kinds_by_tool().at(tool).contains(report.kind)) return false;
    return report.kernel.empty() || ((wanted.empty() || std::ranges::any_of(wanted, matches)) &&
                                     std::ranges::none_of(unwanted, matches));
  }
};

}  // namespace

Status compute_sanitizer(Words words) {
  CLI::App app("Lanewise's checker, with the common options of NVIDIA's tool. It runs on the CPU.",
               "compute-sanitizer");
  app.set_version_flag("-V,--version", fmt::format("lanewise {}, as compute-sanitizer", version()));
  app.prefix_command();
  CheckOptions options{.prints_as_compute_sanitizer = true};
  Selection selection;
  const auto add_filter = [&](const char* names, std::vector<std::regex>& filters,
                              const char* description) {
    app.add_option_function<Words>(
           names,
           [&filters](const Words& texts) {
             std::ranges::transform(texts, std::back_inserter(filters), to_regex);
           },
           description)
        ->allow_extra_args(false);
  };
  app.add_option("--tool", selection.tool,
                 "Report only this tool's kinds of bug; the default is all")
      ->transform(CLI::IsMember(kinds_by_tool(), CLI::ignore_case));
  app.add_option("--leak-check", selection.leak_check, "Make leaks errors, or hide them")
      ->check(CLI::IsMember({"full", "no"}));
  app.add_option("--report-api-errors", selection.api_errors,
                 "The same for errors that are never read")
      ->check(CLI::IsMember({"all", "explicit", "no"}));
  add_filter("--kernel-name,--kernel-regex", selection.wanted, "Report only on these kernels");
  add_filter("--kernel-name-exclude,--kernel-regex-exclude", selection.unwanted,
             "Do not report on these");
  app.add_option("--error-exitcode", options.error_status, "The status if there are errors")
      ->check(CLI::Range(0, 255))
      ->capture_default_str();
  app.add_option("--log-file", options.log, "Write the reports here");
  app.add_option("--print-limit", options.most_printed, "Print at most this many; 0 for all")
      ->capture_default_str();
  app.add_option("--suppressions", options.suppressions, "A file in Lanewise's format")
      ->allow_extra_args(false);
  for (const char* name : ignored_options) app.add_option(name)->group("");
  try {
    app.parse(Words(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    app.exit(request);
    return Status::success;
  } catch (const CLI::ParseError& error) {
    throw UsageError(fmt::format("{} (see --help)", error.what()));
  }
  options.command = app.remaining();
  options.log =
      std::regex_replace(options.log.string(), std::regex("%p"), std::to_string(getpid()));
  options.admit = selection;
  return check(options);
}

}  // namespace lanewise::cli
