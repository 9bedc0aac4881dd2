#include "support/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include "lanewise/error.h"

namespace lanewise {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(std::string_view action, const fs::path& path, int error = errno) {
  throw UsageError(fmt::format("cannot {} '{}': {}", action, path.string(),
                               std::generic_category().message(error)));
}

fs::path draft_beside(const fs::path& path) {
  std::random_device random;
  return path.parent_path() / fmt::format(".lanewise-{:08x}{:08x}", random(), random());
}

}  // namespace

std::ifstream open_for_reading(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) fail("read", path);
  if (fs::is_directory(path)) fail("read", path, EISDIR);
  return file;
}

void create_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) fail("create the folder", path, error.value());
}

PendingFile::PendingFile(fs::path path)
    : path_(std::move(path)),
      draft_(draft_beside(path_)),
      descriptor_(::open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail("write", path_);
}

PendingFile::~PendingFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!draft_.empty()) ::unlink(draft_.c_str());
}

void PendingFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0) fail("write", path_);
    bytes = bytes.subspan(written);
  }
}

void PendingFile::publish() {
  if (::close(std::exchange(descriptor_, -1)) != 0) fail("write", path_);
  if (::rename(draft_.c_str(), path_.c_str()) != 0) fail("write", path_);
  draft_.clear();
}

void append_text(const fs::path& path, std::string_view text) {
  const int file = ::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0) fail("write", path);
  const bool is_written = ::write(file, text.data(), text.size()) == std::ssize(text);
  if (::close(file) != 0 || !is_written) fail("write", path);
}

void write_text(const fs::path& path, std::string_view text) {
  const fs::file_status status = fs::symlink_status(path);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    if (!(std::ofstream(path) << text << std::flush)) fail("write", path);
    return;
  }
  PendingFile file(path);
  file.write(std::as_bytes(std::span(text)));
  file.publish();
}

}  // namespace lanewise
