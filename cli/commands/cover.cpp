#include "commands/cover.h"

#include <fmt/format.h>

#include <map>

#include "io/mailbox.h"
#include "io/toolkit.h"
#include "protocol/coverage.h"
#include "support/files.h"

namespace lanewise::cli {
namespace {

using Kind = protocol::CoveredPoint::Kind;

// Sums over templates' instances, programs and processes.
struct FileCounts {
  std::map<std::pair<std::uint32_t, std::string>, std::uint64_t> functions;  // by line and symbol
  std::map<std::uint32_t, std::uint64_t> lines;
  std::map<std::array<std::uint32_t, 3>, std::uint64_t> branches;  // by line, number and way
};

struct Share {
  std::size_t reached = 0;
  std::size_t all = 0;

  Share add(const auto& counts) {
    const Share part{static_cast<std::size_t>(std::ranges::count_if(
                         counts, [](auto& each) { return each.second != 0; })),
                     counts.size()};
    reached += part.reached;
    all += part.all;
    return part;
  }
  std::string to_string(const char* what) const {
    return fmt::format("{} of {} {}", reached, all, what);
  }
};

// A source that was a string has a name but no file, at which genhtml would stop. A program that
// was built elsewhere has absolute paths, and may lack its files here.
bool is_users_file(const std::filesystem::path& path) {
  std::error_code error;
  return path.is_absolute() ? !path.string().starts_with(toolkit_folder().string() + "/")
                            : is_regular_file(path, error);
}

// The format is in geninfo's manual.
std::string to_lcov(const std::map<std::string, FileCounts>& files, std::array<Share, 3>& shares) {
  std::string text;
  for (const auto& [path, counts] : files) {
    if (path.find('\n') != std::string::npos) continue;
    const auto sum_up = [&](const char* prefix, Share share) {
      text += fmt::format("{0}F:{1}\n{0}H:{2}\n", prefix, share.all, share.reached);
    };
    text += fmt::format("TN:\nSF:{}\n", path);
    for (const auto& [function, count] : counts.functions)
      text += fmt::format("FN:{},{}\n", function.first, function.second);
    for (const auto& [function, count] : counts.functions)
      text += fmt::format("FNDA:{},{}\n", count, function.second);
    sum_up("FN", shares[0].add(counts.functions));
    for (const auto& [branch, count] : counts.branches) {
      const bool is_reached = counts.lines.at(branch[0]) != 0;
      text += fmt::format("BRDA:{},{},{},{}\n", branch[0], branch[1], branch[2],
                          is_reached ? std::to_string(count) : "-");
    }
    sum_up("BR", shares[1].add(counts.branches));
    for (const auto& [line, count] : counts.lines) text += fmt::format("DA:{},{}\n", line, count);
    sum_up("L", shares[2].add(counts.lines));
    text += "end_of_record\n";
  }
  return text;
}

}  // namespace

Status cover(const CoverOptions& options) {
  PendingFile output(options.output);
  Mailbox mailbox(protocol::coverage_setting);
  setenv("LANEWISE_DEVICE", "cpu", 1);
  setenv("LANEWISE_FUSE", "0", 1);
  std::map<std::string, FileCounts> files;
  const int status = mailbox.run(options.command, [&](const nlohmann::json& points) {
    for (const nlohmann::json& point : points) {
      const auto [kind, file, line, function, branch, way, count] =
          point.get<std::tuple<Kind, std::string, std::uint32_t, std::string, std::uint32_t,
                               std::uint32_t, std::uint64_t>>();
      FileCounts& counts = files[file];
      (kind == Kind::function ? counts.functions[{line, function}]
       : kind == Kind::line   ? counts.lines[line]
                              : counts.branches[{line, branch, way}]) += count;
    }
  });
  if (files.empty())
    return static_cast<Status>(Mailbox::complain_of_silence(options.command, status));
  std::erase_if(files, [](const auto& file) { return !is_users_file(file.first); });
  std::array<Share, 3> shares;
  const std::string text = to_lcov(files, shares);
  output.write(std::as_bytes(std::span(text)));
  output.publish();
  fmt::print(stderr, "lanewise cover: threads reached {}, {} and {}; see {}\n",
             shares[2].to_string("lines"), shares[1].to_string("branches"),
             shares[0].to_string("functions"), options.output.string());
  return static_cast<Status>(status);
}

}  // namespace lanewise::cli
