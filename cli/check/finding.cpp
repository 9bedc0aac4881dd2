#include "check/finding.h"

#include <fmt/format.h>

#include <charconv>
#include <sstream>

#include "io/process.h"
#include "lanewise/error.h"

namespace lanewise::cli {
namespace {

namespace fs = std::filesystem;

// Nothing is known without binutils, or about a file that has gone.
std::string ask_addr2line(const std::string& file,
                          std::span<const protocol::HostFrame> frames) try {
  Words command{"addr2line", "--functions", "--demangle", "--inlines", "--exe", file};
  for (const protocol::HostFrame& frame : frames)
    command.push_back(fmt::format("{:#x}", frame.address));
  return output_of(command);
} catch (const UsageError&) {
  return "??\n??:0\n";
}

std::string shorten(const std::string& place) {
  std::error_code unknown;
  const std::string here = (fs::current_path(unknown) / "").string();
  const std::string path =
      fs::path(place.substr(0, place.find(" (discriminator"))).lexically_normal();
  return path.starts_with(here) ? path.substr(here.size()) : path;
}

Call split_call(const std::string& text) {
  const std::size_t middle = text.find(" at ");
  return {text.substr(0, middle), text.substr(middle + 4)};
}

bool is_plumbing(const Call& call) {
  return call.function.find("__device_stub__") != std::string::npos ||
         call.place.find("/lanewise/cuda/include/") != std::string::npos;
}

std::vector<Call> symbolize(std::span<const protocol::HostFrame> frames) {
  std::vector<Call> calls;
  while (!frames.empty() && calls.size() < protocol::most_host_calls) {
    const std::string& file = frames.front().file;
    const std::size_t count =
        std::ranges::find_if(frames, [&](auto& each) { return each.file != file; }) -
        frames.begin();
    const std::string name = fs::path(file).filename();
    std::istringstream lines(name.starts_with("libc.") ? ""
                                                       : ask_addr2line(file, frames.first(count)));
    frames = frames.subspan(count);
    for (Call call; calls.size() < protocol::most_host_calls &&
                    std::getline(lines, call.function) && std::getline(lines, call.place);) {
      if (is_plumbing(call)) continue;
      call.place = split_place(shorten(call.place)).second == 0 ? name : shorten(call.place);
      if (calls.emplace_back(call).function == "main") return calls;
    }
  }
  return calls;
}

}  // namespace

std::pair<std::string, int> split_place(const std::string& place) {
  const std::size_t colon = place.rfind(':');
  int line = 0;
  if (colon != std::string::npos)
    std::from_chars(place.data() + colon + 1, place.data() + place.size(), line);
  return {line == 0 ? place : place.substr(0, colon), line};
}

Finding::Finding(protocol::CheckReport sent) : report(std::move(sent)) {
  if (!report.calls.empty()) stacks.push_back({"in"});
  for (const std::string& call : report.calls) stacks.front().calls.push_back(split_call(call));
  for (const auto& [label, frames, python] : report.host) {
    std::vector<Call> calls = symbolize(frames);
    for (const std::string& text : python) {
      Call& call = calls.emplace_back(split_call(text));
      call.place = shorten(call.place);
    }
    if (!calls.empty()) stacks.push_back({label + " in", std::move(calls)});
  }
}

std::string Finding::place() const {
  if (!report.line.empty() || stacks.empty()) return report.line;
  // A call into a library's headers says less than the program's own line.
  for (const Call& call : stacks.front().calls) {
    if (split_place(call.place).second != 0 && !call.place.starts_with("/usr/")) return call.place;
  }
  return "";
}

std::string Finding::to_text() const {
  const std::string where = place();
  std::string text = fmt::format("{}{}{}: {} [{}]{}\n", where, where.empty() ? "" : ": ",
                                 report.is_warning ? "warning" : "error", title(), report.kind,
                                 report.text.substr(title().size()));
  for (const auto& [label, calls] : stacks) {
    for (const Call& call : calls) {
      text +=
          fmt::format("  {} {} {} {}\n", &call == calls.data() ? label : "  called from",
                      call.function, split_place(call.place).second == 0 ? "of" : "at", call.place);
    }
  }
  return text;
}

}  // namespace lanewise::cli
