#pragma once

#include <llvm/Support/VirtualFileSystem.h>

#include "protocol/parse.h"

namespace lanewise::frontend {

// The real files, as a request spells their paths. It notes every probe and every byte that it
// gives out, and hides NVIDIA's headers in system folders. The request must outlive it.
class Disk final : public llvm::vfs::FileSystem {
 public:
  explicit Disk(const protocol::ParseRequest& request) : request_(request), view_(request) {}

  protocol::Inputs inputs() const { return view_.inputs(); }

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override;
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override;
  llvm::vfs::directory_iterator dir_begin(const llvm::Twine&, std::error_code& error) override;

  llvm::ErrorOr<std::string> getCurrentWorkingDirectory() const override {
    return request_.directory;
  }
  std::error_code setCurrentWorkingDirectory(const llvm::Twine&) override { return {}; }

 private:
  const protocol::ParseRequest& request_;
  protocol::DiskView view_;
};

}  // namespace lanewise::frontend
