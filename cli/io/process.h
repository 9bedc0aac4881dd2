#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace lanewise::cli {

using Words = std::vector<std::string>;

// These throw a UsageError if the program cannot be started.

// Replaces this process. With a descriptor, that is the program, and the first word only its name.
[[noreturn]] void become(Words command, int program = -1);
// Returns its status as a shell would give it. Signals that would end this process go to it
// instead. `meanwhile` is called every few milliseconds.
int run_to_end(Words command, const std::function<void()>& meanwhile = {});
// Its standard output. It must succeed.
std::string output_of(Words command);

// A new private folder, which is removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  std::filesystem::path path;
};

}  // namespace lanewise::cli
