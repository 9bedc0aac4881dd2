#include "cache/file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace lanewise::cache {
namespace {

// Without O_NONBLOCK, opening a named pipe would wait for ever.
int open_at(int folder, const char* path, int flags) {
  return TEMP_FAILURE_RETRY(openat(folder, path, flags | O_CLOEXEC | O_NONBLOCK, 0644));
}

// A write past this limit would end the process with SIGXFSZ.
void check_size_limit(std::uint64_t end) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && end > limit.rlim_cur) {
    throw std::system_error(EFBIG, std::generic_category(), "write");
  }
}

}  // namespace

void check_call(std::int64_t result, const char* action) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), action);
}

std::optional<File> File::open(int folder, const char* path, int flags) {
  const int descriptor = open_at(folder, path, flags);
  if (descriptor < 0 && errno == ENOENT) return std::nullopt;
  return File(descriptor);
}

File File::create(int folder, const char* path, int flags) {
  return File(open_at(folder, path, flags | O_CREAT));
}

File::File(int descriptor) : descriptor_(descriptor) {
  check_call(descriptor, "open");
  fstat(descriptor_, &status_);  // if it fails, this is an empty file of no known type
}

File::~File() {
  if (descriptor_ < 0) return;
  // Closing would not release the locks while a forked child has a copy of the descriptor.
  const struct flock all{.l_type = F_UNLCK};
  if (has_locked_) fcntl(descriptor_, F_OFD_SETLK, &all);
  close(descriptor_);
}

bool File::is_trusted() const {
  return (status_.st_uid == geteuid() || status_.st_uid == 0) &&
         (status_.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::string File::read(std::uint64_t offset, std::size_t bytes) const {
  std::string text(bytes, '\0');
  for (std::size_t done = 0; done < text.size();) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pread(descriptor_, &text[done], bytes - done, offset + done));
    check_call(count, "read");
    if (count == 0) text.resize(done);
    done += count;
  }
  return text;
}

void File::write(std::uint64_t offset, std::string_view bytes) const {
  check_size_limit(offset + bytes.size());
  while (!bytes.empty()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pwrite(descriptor_, bytes.data(), bytes.size(), offset));
    check_call(count, "write");
    bytes.remove_prefix(count);
    offset += count;
  }
}

bool File::lock(std::uint64_t number, std::chrono::milliseconds patience) {
  const struct flock byte{.l_type = F_WRLCK, .l_start = static_cast<off_t>(number), .l_len = 1};
  has_locked_ = true;
  // On a file system without locks everyone goes ahead, which only costs repeated work.
  return retry_for(patience, [&] {
    return fcntl(descriptor_, F_OFD_SETLK, &byte) == 0 || (errno != EAGAIN && errno != EACCES);
  });
}

}  // namespace lanewise::cache
