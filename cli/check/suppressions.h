#pragma once

#include <filesystem>

#include "check/finding.h"

namespace lanewise::cli {

// Lines of the form KIND:PATTERN; see docs/reference/checker.md.
class Suppressions {
 public:
  // Throws a UsageError that names a bad line.
  void read(const std::filesystem::path& file);
  bool cover(const Finding& finding) const;

 private:
  std::vector<std::pair<std::string, std::string>> rules_;
};

}  // namespace lanewise::cli
