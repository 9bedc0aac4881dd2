#pragma once

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <mutex>

#include "support/device_test.h"

namespace lanewise::test {

namespace fs = std::filesystem;

// A temporary folder, and caches in it whose warnings are kept.
class CacheFolder {
 protected:
  CacheFolder() {
    std::string pattern = fs::temp_directory_path() / "lanewise cäche-XXXXXX";
    root = mkdtemp(pattern.data());
  }
  ~CacheFolder() { fs::remove_all(root); }

  // Each shares only the disk with the others, as a new process's would.
  KernelCache open(CacheOptions options = {}) {
    if (options.folder.empty()) options.folder = root / "cache";
    options.log = [this](LogLevel level, std::string_view text) {
      std::scoped_lock lock(mutex_);
      if (level == LogLevel::warning) warnings.emplace_back(text);
    };
    return KernelCache(options);
  }

  void write(const fs::path& name, std::string_view text) const {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name, std::ios::binary) << text;
  }

  fs::path root;
  std::vector<std::string> warnings;

 private:
  std::mutex mutex_;
};

// The device has a cache in that folder for the length of a test.
class CachedDeviceTest : public DeviceTest, protected CacheFolder {
 protected:
  void SetUp() override {
    DeviceTest::SetUp();
    if (!IsSkipped()) restart();
  }
  void TearDown() override {
    if (!IsSkipped()) device().set_cache(KernelCache::default_cache());
  }

  KernelCache restart(const CacheOptions& options = {}) {
    device().set_cache(open(options));
    return device().cache();
  }

  // What one thread of the kernel stores through its only parameter.
  static int result_of(const Program& program, std::string_view name = "k") {
    const Buffer<int> out = device().zeros<int>(1);
    program.kernel(name).launch({}, out);
    return out.download()[0];
  }

  static std::uint64_t compiles_in(const std::function<void()>& work) {
    const std::uint64_t before = compile_count();
    work();
    return compile_count() - before;
  }
};

}  // namespace lanewise::test
