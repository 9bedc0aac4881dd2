#include "frontend/disk.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>

#include "frontend/host/libraries.h"
#include "support/digest.h"
#include "support/source_size.h"

namespace lanewise::frontend {
namespace {

using namespace llvm;
using Kind = protocol::Input::Kind;

// Read once when it is opened, so Clang gets the very bytes that were hashed.
class Snapshot final : public vfs::File {
 public:
  Snapshot(const vfs::Status& status, std::unique_ptr<MemoryBuffer> contents)
      : status_(vfs::Status::copyWithNewSize(status, contents->getBufferSize())),
        contents_(std::move(contents)) {}

  ErrorOr<vfs::Status> status() override { return status_; }
  ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine& name, int64_t, bool,
                                                   bool) override {
    return MemoryBuffer::getMemBufferCopy(contents_->getBuffer(), name);
  }
  std::error_code close() override { return {}; }

 private:
  vfs::Status status_;
  std::unique_ptr<MemoryBuffer> contents_;
};

Kind kind_of(const sys::fs::file_status& status) {
  if (is_directory(status)) return Kind::folder;
  return is_regular_file(status) ? Kind::file : Kind::other;
}

}  // namespace

ErrorOr<vfs::Status> Disk::status(const Twine& path) {
  if (is_installed_toolkit_header(path.str())) {
    return std::make_error_code(std::errc::no_such_file_or_directory);
  }
  sys::fs::file_status found;
  const std::error_code error = sys::fs::status(resolve(path), found);
  inputs_.insert({path.str(), error ? Kind::missing : kind_of(found)});
  if (error) return error;
  return vfs::Status::copyWithNewName(found, path);
}

ErrorOr<std::unique_ptr<vfs::File>> Disk::openFileForRead(const Twine& path) {
  const ErrorOr<vfs::Status> found = status(path);
  if (!found) return found.getError();
  if (found->isDirectory()) return std::make_error_code(std::errc::is_a_directory);
  if (found->getSize() > max_source_bytes) return std::make_error_code(std::errc::file_too_large);
  auto contents = MemoryBuffer::getFile(resolve(path), /*IsText=*/false,
                                        /*RequiresNullTerminator=*/true, /*IsVolatile=*/true);
  if (!contents) {
    inputs_.insert({path.str(), Kind::other});
    return contents.getError();
  }
  inputs_.erase({path.str(), Kind::file});
  inputs_.insert({path.str(), Kind::contents, digest((*contents)->getBuffer())});
  return std::make_unique<Snapshot>(*found, std::move(*contents));
}

// Clang lists folders only for modules and code completion.
vfs::directory_iterator Disk::dir_begin(const Twine&, std::error_code& error) {
  error = std::make_error_code(std::errc::operation_not_supported);
  return {};
}

std::string Disk::resolve(const Twine& path) const {
  return protocol::resolve(path.str(), request_.directory, request_.roots);
}

}  // namespace lanewise::frontend
