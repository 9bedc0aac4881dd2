#include "frontend/disk.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>

#include "frontend/host/libraries.h"

namespace lanewise::frontend {
namespace {

using namespace llvm;
using Kind = protocol::Input::Kind;

class OpenFile final : public vfs::File {
 public:
  OpenFile(vfs::Status status, StringRef contents)
      : status_(std::move(status)), contents_(contents) {}

  ErrorOr<vfs::Status> status() override { return status_; }
  ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine& name, int64_t, bool,
                                                   bool) override {
    return MemoryBuffer::getMemBufferCopy(contents_, name);
  }
  std::error_code close() override { return {}; }

 private:
  vfs::Status status_;
  StringRef contents_;
};

}  // namespace

ErrorOr<vfs::Status> Disk::status(const Twine& path) {
  if (is_installed_toolkit_header(path.str())) {
    return std::make_error_code(std::errc::no_such_file_or_directory);
  }
  const protocol::FileState& found = view_.look(path.str(), /*needs_contents=*/false);
  if (found.kind == Kind::missing) return std::error_code(found.error, std::generic_category());
  using sys::fs::file_type;
  return vfs::Status(
      path, {found.identity.first, found.identity.second}, {}, 0, 0, found.size,
      found.kind == Kind::folder ? file_type::directory_file : file_type::regular_file,
      sys::fs::all_read);
}

ErrorOr<std::unique_ptr<vfs::File>> Disk::openFileForRead(const Twine& path) {
  const ErrorOr<vfs::Status> found = status(path);
  if (!found) return found.getError();
  if (found->isDirectory()) return std::make_error_code(std::errc::is_a_directory);
  const protocol::FileState& file = view_.look(path.str(), /*needs_contents=*/true);
  if (file.error != 0) return std::error_code(file.error, std::generic_category());
  return std::make_unique<OpenFile>(vfs::Status::copyWithNewSize(*found, file.size), file.contents);
}

// Clang lists folders only for modules and code completion.
vfs::directory_iterator Disk::dir_begin(const Twine&, std::error_code& error) {
  error = std::make_error_code(std::errc::operation_not_supported);
  return {};
}

}  // namespace lanewise::frontend
