#include "protocol/module_text.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <boost/algorithm/hex.hpp>
#include <cstring>
#include <string_view>

#include "lanewise/error.h"
#include "support/text.h"

namespace lanewise::protocol {
namespace {

constexpr std::string_view first_line = "// Lanewise module 1";
constexpr std::string_view any_first_line = "// Lanewise module ";
constexpr std::string_view last_line = "// end";
constexpr std::size_t bytes_in_line = 48;

std::string seal(std::string_view unit) {
  return fmt::format("// unit {:016x}", XXH3_64bits(unit.data(), unit.size()));
}

bool starts_with(const char* text, std::string_view start) {
  return std::strncmp(text, start.data(), start.size()) == 0;
}

[[noreturn]] void refuse_foreign(const char* text) {
  const char* what = starts_with(text, "\177ELF")            ? "a cubin from NVIDIA's tools"
                     : starts_with(text, "\x50\xed\x55\xba") ? "a fatbin from NVIDIA's tools"
                                                             : "PTX, or no device code at all";
  throw UsageError(fmt::format(
      "the module is {}. Lanewise makes each device's code from the source, so compile that with "
      "its own nvcc or NVRTC",
      what));
}

[[noreturn]] void refuse_damaged() { throw UsageError("the module is cut short or damaged"); }

std::string_view take_line(const char*& text) {
  if (*text == '\0') refuse_damaged();
  const std::string_view line(text, std::strcspn(text, "\r\n"));
  text += line.size();
  while (*text == '\r' || *text == '\n') ++text;
  return line;
}

}  // namespace

std::string write_module_text(const std::vector<std::string>& units) {
  std::string text = fmt::format("{}\n", first_line);
  for (const std::string_view unit : units) {
    for (std::size_t done = 0; done < unit.size(); done += bytes_in_line) {
      text += "// ";
      boost::algorithm::hex(unit.substr(done, bytes_in_line), std::back_inserter(text));
      text += '\n';
    }
    text += seal(unit) + '\n';
  }
  return text.append(last_line) + '\n';
}

std::vector<std::string> read_module_text(const char* text) try {
  if (starts_with(text, byte_order_mark)) text += byte_order_mark.size();
  if (!starts_with(text, any_first_line)) refuse_foreign(text);
  if (take_line(text) != first_line) {
    throw UsageError("the module is from a later release; upgrade Lanewise, or compile it again");
  }
  std::vector<std::string> units;
  std::string unit;
  while (!starts_with(text, last_line)) {
    const std::string_view line = take_line(text);
    if (!line.starts_with("// ")) refuse_damaged();
    if (!line.starts_with("// unit")) {
      boost::algorithm::unhex(line.substr(3), std::back_inserter(unit));
    } else if (line == seal(unit)) {
      units.push_back(std::exchange(unit, {}));
    } else {
      refuse_damaged();
    }
  }
  if (units.empty() || !unit.empty()) refuse_damaged();
  return units;
} catch (const boost::algorithm::hex_decode_error&) {
  refuse_damaged();
}

}  // namespace lanewise::protocol
