#include "check/check.h"

#include <fmt/format.h>

#include <map>
#include <sstream>

#include "check/sarif.h"
#include "check/suppressions.h"
#include "io/mailbox.h"
#include "lanewise/error.h"
#include "support/files.h"
#include "support/text.h"

namespace lanewise::cli {
namespace {

class Reporter {
 public:
  explicit Reporter(const CheckOptions& options) : options_(options) {
    for (const auto& file : options.suppressions) suppressions_.read(file);
    if (!options.log.empty()) write_text(options.log, "");
    if (!options.sarif.empty()) write_text(options.sarif, to_sarif({}));
  }

  void take(const protocol::CheckReport& report) {
    has_started_ = true;
    if (report.key.empty()) return;
    const auto [entry, is_new] = by_key_.try_emplace(report.key);
    if (is_new && !report.kind.empty()) entry->second = add(report);
    if (entry->second) findings_[*entry->second].report.count += report.count;
  }

  Status finish(int status) {
    if (!has_started_)
      return static_cast<Status>(Mailbox::complain_of_silence(options_.command, status));
    const std::size_t warnings =
        std::ranges::count_if(findings_, [](auto& each) { return each.report.is_warning; });
    const std::size_t errors = findings_.size() - warnings;
    summarize(errors, warnings);
    if (!options_.sarif.empty()) write_text(options_.sarif, to_sarif(findings_));
    const bool fails = errors > 0 || (options_.fails_on_warnings && warnings > 0);
    return static_cast<Status>(fails && options_.error_status != 0 ? options_.error_status
                                                                   : status);
  }

 private:
  // Processes, and calls from different depths, may have other keys for the same lines.
  std::optional<std::size_t> add(protocol::CheckReport report) {
    if (options_.admit && !options_.admit(report)) return std::nullopt;
    report.count = 0;
    Finding finding(std::move(report));
    if (suppressions_.cover(finding)) {
      ++suppressed_;
      return std::nullopt;
    }
    const std::string identity =
        finding.report.kernel.empty() ? finding.to_text() : finding.report.key;
    const auto [entry, is_new] = by_identity_.try_emplace(identity, findings_.size());
    if (!is_new) return entry->second;
    if (options_.most_printed == 0 || findings_.size() < options_.most_printed)
      print(finding.to_text() + '\n');
    findings_.push_back(std::move(finding));
    return entry->second;
  }

  void summarize(std::size_t errors, std::size_t warnings) {
    std::string text = fmt::format(
        "lanewise check: {}, {}{}\n", counted(errors, "error"), counted(warnings, "warning"),
        suppressed_ == 0 ? "" : fmt::format(", {} suppressed", suppressed_));
    for (const Finding& finding : findings_) {
      const std::string& kernel = finding.report.kernel;
      text += fmt::format("  {:>5} x {:<17} {}{}\n", finding.report.count, finding.report.kind,
                          finding.place(), kernel.empty() ? "" : " in kernel '" + kernel + "'");
    }
    print(text);
    if (options_.prints_as_compute_sanitizer)
      print(fmt::format("ERROR SUMMARY: {}\n", counted(errors, "error")));
  }

  void print(const std::string& text) const {
    std::string prefixed;
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);)
      prefixed += (options_.prints_as_compute_sanitizer ? "========= " : "") + line + '\n';
    if (!options_.log.empty()) return append_text(options_.log, prefixed);
    std::FILE* stream = options_.prints_as_compute_sanitizer ? stdout : stderr;
    std::fputs(prefixed.c_str(), stream);
    std::fflush(stream);
  }

  const CheckOptions& options_;
  Suppressions suppressions_;
  bool has_started_ = false;
  std::size_t suppressed_ = 0;
  std::vector<Finding> findings_;
  std::map<std::string, std::optional<std::size_t>> by_key_;
  std::map<std::string, std::size_t> by_identity_;
};

}  // namespace

Status check(const CheckOptions& options) {
  Reporter reporter(options);
  Mailbox mailbox(protocol::check_reports_setting);
  setenv("LANEWISE_CHECK", "1", 1);
  setenv("LANEWISE_DEVICE", "cpu", 1);
  setenv("LANEWISE_FUSE", "0", 1);
  const int status =
      mailbox.run(options.command, [&](const nlohmann::json& message) { reporter.take(message); });
  return reporter.finish(status);
}

}  // namespace lanewise::cli
