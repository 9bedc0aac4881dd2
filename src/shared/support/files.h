#pragma once

#include <filesystem>
#include <fstream>
#include <span>
#include <string_view>

namespace lanewise {

// Everything here throws UsageError, with the path and the system's reason.

std::ifstream open_for_reading(const std::filesystem::path& path);

void create_folder(const std::filesystem::path& path);

// A file that appears whole when it is published, and otherwise not at all.
class PendingFile {
 public:
  explicit PendingFile(std::filesystem::path path);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  void write(std::span<const std::byte> bytes);
  void publish();

 private:
  std::filesystem::path path_;
  std::filesystem::path draft_;
  int descriptor_;
};

// Adds to a file's end in one piece, even if other processes do the same.
void append_text(const std::filesystem::path& path, std::string_view text);

// Replaces a plain file atomically, and writes through anything else, such as /dev/stdout.
void write_text(const std::filesystem::path& path, std::string_view text);

}  // namespace lanewise
