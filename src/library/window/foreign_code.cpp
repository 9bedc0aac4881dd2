#include "window/foreign_code.h"

#include <fmt/format.h>
#include <link.h>

#include <cstring>
#include <filesystem>
#include <set>

#include "window/settings.h"

namespace lanewise::window {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view driver_library = "libcuda.so";
// Reading more would take long, and so much data is most often code for a GPU.
constexpr std::size_t most_bytes_searched = 64 << 20;

// These start no work by themselves.
constexpr std::array harmless{"liblanewise"sv,    "libcuda.so"sv,        "libnvidia-ptxjit"sv,
                              "libnvidia-nvvm"sv, "libnvidia-gpucomp"sv, "libnvidia-ml"sv,
                              "libnvrtc"sv,       "libnvJitLink"sv,      "libcudadebugger"sv};
// Calls of these come through our library for them, if the program has that.
constexpr std::array wrapped{"libcublas"sv, "libcufft"sv, "libcurand"sv, "libcusparse.so"sv};
constexpr std::string_view wrapper = "liblanewise_cumath";

struct Object {
  std::string name;
  std::vector<std::string_view> data;  // its code and constants
};

bool is_among(const Object& object, std::span<const std::string_view> starts) {
  return std::ranges::any_of(
      starts, [&](std::string_view start) { return object.name.starts_with(start); });
}

bool names_driver(std::string_view data) {
  return data.size() > most_bytes_searched ||
         memmem(data.data(), data.size(), driver_library.data(), driver_library.size());
}

// The loader's lock keeps each object in memory meanwhile.
void for_each_object(const std::function<void(const Object&)>& visit) {
  const auto each = [](dl_phdr_info* info, std::size_t, void* context) {
    Object object{std::filesystem::path(info->dlpi_name).filename()};
    for (const ElfW(Phdr) & segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
      if (segment.p_type == PT_LOAD && (segment.p_flags & (PF_R | PF_W)) == PF_R)
        object.data.emplace_back(reinterpret_cast<const char*>(info->dlpi_addr + segment.p_vaddr),
                                 segment.p_memsz);
    }
    (*static_cast<const std::function<void(const Object&)>*>(context))(object);
    return 0;
  };
  dl_iterate_phdr(each, const_cast<void*>(static_cast<const void*>(&visit)));
}

std::uint64_t count_loads() {
  std::uint64_t loads = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* count) {
        return *static_cast<std::uint64_t*>(count) = info->dlpi_adds, 1;
      },
      &loads);
  return loads;
}

std::optional<std::string> find_foreign_object(std::set<std::string>& searched) {
  bool has_wrapper = false;
  for_each_object([&](const Object& object) { has_wrapper |= object.name.starts_with(wrapper); });
  std::optional<std::string> found;
  for_each_object([&](const Object& object) {
    if (found || is_among(object, harmless) || (has_wrapper && is_among(object, wrapped))) return;
    if (searched.insert(object.name).second && std::ranges::any_of(object.data, names_driver))
      found = object.name;
  });
  return found;
}

}  // namespace

bool may_share_gpu(core::DeviceState& device) {
  static std::atomic<bool> is_found = false;
  static std::atomic<std::uint64_t> loads_searched = 0;
  if (device.properties().kind != DeviceKind::cuda) return false;
  const std::uint64_t loads = count_loads();
  if (is_found || loads == loads_searched) return is_found;

  static std::mutex mutex;
  static auto& searched = *new std::set<std::string>;
  const std::scoped_lock lock(mutex);
  if (const auto name = find_foreign_object(searched)) {
    log(fmt::format("no launch is held back, because {} may use the GPU too",
                    name->empty() ? "the program's own code" : *name));
    is_found = true;
  }
  loads_searched = loads;
  return is_found;
}

}  // namespace lanewise::window
