#include "frontend/files.h"

#include <llvm/Support/MemoryBuffer.h>

#include <filesystem>

#include "frontend/embedded_file_system.h"

namespace lanewise::frontend {
namespace {

namespace vfs = llvm::vfs;

void add_file(vfs::InMemoryFileSystem& files, const llvm::Twine& path, std::string_view text) {
  files.addFile(path, 0, llvm::MemoryBuffer::getMemBuffer(text));
}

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

}  // namespace lanewise::frontend
