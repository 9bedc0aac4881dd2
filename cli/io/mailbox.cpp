#include "io/mailbox.h"

#include <fmt/format.h>

#include "io/toolkit.h"
#include "lanewise/error.h"
#include "support/files.h"

namespace lanewise::cli {

Mailbox::Mailbox(const char* setting) {
  const std::filesystem::path path = folder_.path / "messages";
  write_text(path, "");
  file_ = open_for_reading(path);
  setenv(setting, path.c_str(), 1);
}

int Mailbox::run(const Words& command, const std::function<void(const nlohmann::json&)>& take) {
  if (command.empty()) throw UsageError("give a program to run, and then its arguments");
  if (command.front().starts_with('-'))
    throw UsageError("unknown option '" + command.front() + "' (see --help)");
  offer_toolkit(command);
  std::string message;
  const auto read = [&] {
    file_.clear();
    for (std::string part; std::getline(file_, part);) {
      message += part;
      if (!file_.eof()) take(nlohmann::json::parse(std::exchange(message, "")));
    }
  };
  const int status = run_to_end(command, read);
  read();
  return status;
}

int Mailbox::complain_of_silence(const Words& command, int status) {
  const std::string text = fmt::format(
      "there is nothing to report: '{}' {}", command.front(),
      status == 0
          ? "ran no device code through Lanewise; build it with `lanewise nvcc` or `lanewise with`"
          : fmt::format("ended with status {} first", status));
  if (status == 0) throw UsageError(text);
  fmt::print(stderr, "lanewise: {}\n", text);
  return status;
}

}  // namespace lanewise::cli
