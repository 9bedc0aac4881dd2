#include "frontend/files.h"

#include <llvm/Support/MemoryBuffer.h>

#include <filesystem>

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/Path.h>
#include "frontend/embedded_files.h"

namespace lanewise::frontend {
namespace {

namespace vfs = llvm::vfs;

// In a last line that has no end, Clang searches for the start of the line from every token.
void add_file(vfs::InMemoryFileSystem& files, const llvm::Twine& path, const std::string& text) {
  files.addFile(path, 0,
                text.ends_with('\n') ? llvm::MemoryBuffer::getMemBuffer(text)
                                     : llvm::MemoryBuffer::getMemBufferCopy(text + '\n'));
}

using namespace llvm;

std::error_code not_found() { return make_error_code(std::errc::no_such_file_or_directory); }

class OpenFile final : public vfs::File {
 public:
  OpenFile(vfs::Status status, StringRef bytes) : status_(std::move(status)), bytes_(bytes) {}

  ErrorOr<vfs::Status> status() override { return status_; }
  ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine& name, int64_t, bool,
                                                   bool) override {
    return MemoryBuffer::getMemBuffer(bytes_, name.str());
  }
  std::error_code close() override { return {}; }

 private:
  vfs::Status status_;
  StringRef bytes_;
};

class EmbeddedFileSystem final : public vfs::FileSystem {
 public:
  ErrorOr<vfs::Status> status(const Twine& name) override {
    const std::string path = normalize(name);
    const EmbeddedFile* file = first_from(path);
    const bool is_file = file && file->path == path;
    if (!is_file) {
      file = first_from(path + '/');
      if (path.empty() || !file || !file->path.starts_with(path + '/')) return not_found();
    }
    // No device has an address for its number. A folder is a prefix of its first file's path.
    const sys::fs::UniqueID id(reinterpret_cast<std::uintptr_t>(file), path.size());
    return vfs::Status(
        name, id, {}, 0, 0, is_file ? file->bytes.size() : 0,
        is_file ? sys::fs::file_type::regular_file : sys::fs::file_type::directory_file,
        sys::fs::all_read);
  }

  ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine& name) override {
    const ErrorOr<vfs::Status> found = status(name);
    if (!found || found->isDirectory()) return not_found();
    return std::make_unique<OpenFile>(*found, first_from(normalize(name))->bytes);
  }

  vfs::directory_iterator dir_begin(const Twine&, std::error_code& error) override {
    error = not_found();
    return {};
  }
  ErrorOr<std::string> getCurrentWorkingDirectory() const override { return not_found(); }
  std::error_code setCurrentWorkingDirectory(const Twine&) override { return {}; }

 private:
  static std::string normalize(const Twine& name) {
    SmallString<128> path;
    name.toVector(path);
    sys::path::remove_dots(path, /*remove_dot_dot=*/true);
    return std::string(path);
  }

  static const EmbeddedFile* first_from(std::string_view path) {
    const auto files = embedded_files();
    const auto found = std::ranges::lower_bound(files, path, {}, &EmbeddedFile::path);
    return found == files.end() ? nullptr : &*found;
  }
};

}  // namespace

llvm::IntrusiveRefCntPtr<vfs::FileSystem> make_file_system(const protocol::ParseRequest& request,
                                                           const protocol::Source& source,
                                                           Disk& disk) {
  const auto strings = llvm::makeIntrusiveRefCnt<vfs::InMemoryFileSystem>();
  auto files = llvm::makeIntrusiveRefCnt<vfs::OverlayFileSystem>(&disk);
  files->pushOverlay(make_embedded_file_system());
  files->pushOverlay(strings);

  add_file(*strings, source.path, source.text);
  for (const auto& [name, text] : request.headers) {
    const auto path = std::filesystem::path(string_headers_folder) / name;
    add_file(*strings, path.string(), text);
    // Quoted includes look beside the source first, where a file on disk must not win.
    const auto beside_source = std::filesystem::path(source.path).parent_path() / name;
    strings->addHardLink(beside_source.string(), path.string());
    // With this, sources and headers that are named by their paths form a tree.
    strings->addHardLink(name, path.string());
  }
  return files;
}

IntrusiveRefCntPtr<vfs::FileSystem> make_embedded_file_system() {
  return makeIntrusiveRefCnt<EmbeddedFileSystem>();
}

}  // namespace lanewise::frontend
