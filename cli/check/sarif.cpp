#include "check/sarif.h"

#include <fmt/format.h>

#include "lanewise/version.h"

namespace lanewise::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string to_uri(const std::string& path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const unsigned char byte : path) {
    const bool is_plain = byte < 128 && (std::isalnum(byte) ||
                                         std::string_view("/-._~").find(static_cast<char>(byte)) !=
                                             std::string_view::npos);
    uri += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

Json location(const std::string& place, const std::string& function) {
  Json made = Json::object();
  if (const auto [file, line] = split_place(place); line > 0) {
    made["physicalLocation"] = {{"artifactLocation", {{"uri", to_uri(file)}}},
                                {"region", {{"startLine", line}}}};
  }
  if (!function.empty())
    made["logicalLocations"] = Json::array({{{"name", function}, {"kind", "function"}}});
  return made;
}

Json result(const Finding& finding) {
  Json stacks = Json::array();
  for (const auto& [label, calls] : finding.stacks) {
    Json frames = Json::array();
    for (const auto& [function, place] : calls)
      frames.push_back({{"location", location(place, function)}});
    stacks.push_back({{"message", {{"text", label}}}, {"frames", frames}});
  }
  return {{"ruleId", finding.report.kind},
          {"level", finding.report.is_warning ? "warning" : "error"},
          {"message", {{"text", finding.report.text}}},
          {"locations", Json::array({location(finding.place(), finding.report.kernel)})},
          {"occurrenceCount", finding.report.count},
          {"stacks", stacks}};
}

}  // namespace

std::string to_sarif(std::span<const Finding> findings) {
  Json rules = Json::array();
  for (const char* kind : finding_kinds) rules.push_back({{"id", kind}});
  Json results = Json::array();
  for (const Finding& finding : findings) results.push_back(result(finding));
  const Json driver{{"name", "Lanewise"}, {"version", version()}, {"rules", rules}};
  const Json log{{"version", "2.1.0"},
                 {"runs", Json::array({{{"tool", {{"driver", driver}}}, {"results", results}}})}};
  return log.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace lanewise::cli
