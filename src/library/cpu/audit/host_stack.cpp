#include "cpu/audit/host_stack.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/ranges.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "cpu/audit/python_caller.h"

namespace lanewise::cpu::audit {
namespace {

constexpr int most_frames = 48;

HostStack::Frame locate(const void* return_address) {
  Dl_info symbol{};
  link_map* file = nullptr;
  if (!dladdr1(return_address, &symbol, reinterpret_cast<void**>(&file), RTLD_DL_LINKMAP))
    return {};
  std::error_code unknown;
  return {std::filesystem::canonical(*file->l_name ? file->l_name : "/proc/self/exe", unknown),
          reinterpret_cast<std::uintptr_t>(return_address) - 1 - file->l_addr};
}

bool is_in(const HostStack::Frame& frame, std::string_view library) {
  return std::filesystem::path(frame.file).filename().string().starts_with(library);
}

}  // namespace

HostStack HostStack::here() {
  std::array<void*, most_frames> addresses;
  const int count = backtrace(addresses.data(), most_frames);
  return {std::vector(addresses.begin(), addresses.begin() + count), PythonCaller::calls()};
}

HostStack HostStack::of_fault(const void* instruction) {
  HostStack stack = here();
  std::vector<void*>& all = stack.addresses;
  all.erase(all.begin(), std::ranges::find(all, instruction));
  if (!all.empty()) all.front() = static_cast<char*>(all.front()) + 1;
  return stack;
}

std::string HostStack::key() const {
  return fmt::format("{}{}", fmt::join(addresses, ","), fmt::join(python, ","));
}

bool HostStack::starts_in_lanewise() const {
  for (void* address : addresses) {
    const Frame frame = locate(address);
    if (!is_in(frame, "libc.")) return is_in(frame, "liblanewise");
  }
  return false;
}

std::vector<HostStack::Frame> HostStack::frames() const {
  std::vector<Frame> frames;
  const std::string interpreter = python.empty() ? "" : locate(PythonCaller::interpreter()).file;
  for (void* address : addresses) {
    Frame frame = locate(address);
    if (!python.empty() &&
        (frame.file == interpreter || is_in(frame, "libffi") || is_in(frame, "_ctypes")))
      break;
    if (!frame.file.empty() && !is_in(frame, "liblanewise")) frames.push_back(std::move(frame));
  }
  return frames;
}

}  // namespace lanewise::cpu::audit
