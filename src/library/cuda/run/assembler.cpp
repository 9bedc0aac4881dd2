#include "cuda/run/assembler.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <vector>

#include "cuda/driver/toolkit.h"
#include "cuda/run/module.h"
#include "ptx/scan.h"
#include "support/compile_count.h"

namespace lanewise::cuda {
namespace {

// The largest number that stands just before `words`.
std::optional<std::uint64_t> find_figure(std::string_view log, std::string_view words) {
  std::optional<std::uint64_t> largest;
  for (std::size_t end = log.find(words, 1); end != log.npos; end = log.find(words, end + 1)) {
    std::uint64_t figure = 0;
    const std::size_t start = log.find_last_not_of("0123456789", end - 1) + 1;
    std::from_chars(log.data() + start, log.data() + end, figure);
    largest = std::max(largest.value_or(0), figure);
  }
  return largest;
}

// From sm_90 on, the linker also counts the shared memory that the system keeps in each block.
GpuResources read_linked_resources(std::string_view log, int compute_capability) {
  constexpr std::uint64_t reserved_bytes = 1024;
  GpuResources resources = read_resources(log);
  if (compute_capability >= 90)
    resources.shared_bytes -= std::min(resources.shared_bytes, reserved_bytes);
  return resources;
}

// Whether the code uses what only its own architecture has, as that for sm_90a may.
bool is_for_one_architecture(std::string_view code) {
  return ptx::header_value(code, ".target").ends_with('a');
}

class DriverAssembler final : public Assembler {
 public:
  DriverAssembler(Context& context, int compute_capability)
      : context_(context), compute_capability_(compute_capability) {}

  int release() const override {
    int version = 0;
    context_.api.version(&version);
    return version / 1000;
  }

  Cubin assemble(const std::string& ptx, const std::string& entry) override {
    Cubin cubin = link(ptx);
    if (cubin.resources.spill_bytes && cubin.resources.registers != 0) return cubin;
    // The log is silent when the driver's own cache has the code.
    const Module module(context_, cubin.bytes);
    const auto get = [&, function = module.function(entry)](FunctionAttribute attribute) {
      return module.attribute(function, attribute);
    };
    cubin.resources.registers = get(FunctionAttribute::registers);
    cubin.resources.shared_bytes = get(FunctionAttribute::static_shared_bytes);
    cubin.resources.local_bytes = get(FunctionAttribute::local_bytes);
    if (cubin.resources.local_bytes == 0) cubin.resources.spill_bytes = 0;
    return cubin;
  }

 private:
  Cubin link(const std::string& ptx) {
    ++compiler_runs;
    const Context::Scope scope(context_);
    const Driver& api = context_.api;
    std::array<char, 8192> errors{}, log{};
    using enum LinkOption;
    std::array options{error_log, error_log_bytes, info_log, info_log_bytes, verbose, target};
    const auto number = [](std::size_t value) { return reinterpret_cast<void*>(value); };
    constexpr int specific_targets = 0x10000;
    std::array<void*, 6> values{errors.data(), number(errors.size() - 1),
                                log.data(),    number(log.size() - 1),
                                number(1),     number(specific_targets + compute_capability_)};
    const unsigned count = options.size() - (is_for_one_architecture(ptx) ? 0 : 1);
    LinkHandle link = nullptr;
    context_.check(api.link_create(count, options.data(), values.data(), &link),
                   "start the driver's assembler");
    const std::unique_ptr<OpaqueLink, decltype(api.link_destroy)> owner(link, api.link_destroy);

    const char* cubin = nullptr;
    std::size_t bytes = 0;
    Result result =
        api.link_add(link, LinkInput::ptx, ptx.c_str(), ptx.size() + 1, "PTX", 0, nullptr, nullptr);
    if (result == Result::success) result = api.link_complete(link, &cubin, &bytes);
    if (result != Result::success && errors[0] != '\0') throw CompileError(errors.data());
    context_.check(result, "assemble PTX");
    return {{cubin, bytes}, read_linked_resources(log.data(), compute_capability_)};
  }

  Context& context_;
  const int compute_capability_;
};

class ToolkitAssembler final : public Assembler {
 public:
  ToolkitAssembler(const std::string& path, int compute_capability)
      : library_(path), compute_capability_(compute_capability) {}

  int release() const override {
    unsigned major = 0, minor = 0;
    version_(&major, &minor);
    return static_cast<int>(major);
  }

  Cubin assemble(const std::string& ptx, const std::string& /*entry*/) override {
    ++compiler_runs;
    const std::string architecture =
        fmt::format("-arch=sm_{}{}", compute_capability_, is_for_one_architecture(ptx) ? "a" : "");
    std::vector<const char*> options{architecture.c_str(), "-verbose", "-Xptxas=-v"};
    if (release() >= 13) options.push_back("-no-cache");
    Handle link = nullptr;
    const int refusal = create_(&link, options.size(), options.data());
    const std::unique_ptr<Handle, decltype(destroy_)> owner(link ? &link : nullptr, destroy_);
    if (refusal != 0) throw CompileError("this nvJitLink does not support " + architecture);
    constexpr int ptx_input = 2;
    if (add_(link, ptx_input, ptx.c_str(), ptx.size() + 1, "PTX") != 0 || complete_(link) != 0) {
      throw CompileError(read(link, errors_size_, errors_));
    }
    return {read(link, cubin_size_, cubin_),
            read_linked_resources(read(link, log_size_, log_), compute_capability_)};
  }

 private:
  // Each function returns zero for success.
  using Handle = struct OpaqueJitLink*;
  using GetSize = int (*)(Handle, std::size_t*);
  using GetBytes = int (*)(Handle, char*);

  const SharedLibrary library_;
  const int compute_capability_;
  int (*version_)(unsigned* major, unsigned* minor) = library_["nvJitLinkVersion"];
  int (*create_)(Handle*, unsigned, const char** options) = library_["nvJitLinkCreate"];
  int (*destroy_)(Handle*) = library_["nvJitLinkDestroy"];
  int (*add_)(Handle, int kind, const void*, std::size_t,
              const char* name) = library_["nvJitLinkAddData"];
  int (*complete_)(Handle) = library_["nvJitLinkComplete"];
  GetSize cubin_size_ = library_["nvJitLinkGetLinkedCubinSize"];
  GetBytes cubin_ = library_["nvJitLinkGetLinkedCubin"];
  GetSize log_size_ = library_["nvJitLinkGetInfoLogSize"];
  GetBytes log_ = library_["nvJitLinkGetInfoLog"];
  GetSize errors_size_ = library_["nvJitLinkGetErrorLogSize"];
  GetBytes errors_ = library_["nvJitLinkGetErrorLog"];
};

}  // namespace

std::unique_ptr<Assembler> driver_assembler(Context& context, int compute_capability) {
  return std::make_unique<DriverAssembler>(context, compute_capability);
}

std::unique_ptr<Assembler> toolkit_assembler(int compute_capability) {
  const std::filesystem::path path = find_toolkit_library("nvJitLink");
  if (path.empty()) return nullptr;
  try {
    return std::make_unique<ToolkitAssembler>(path, compute_capability);
  } catch (const DeviceError&) {
    return nullptr;  // too old to have these functions
  }
}

GpuResources read_resources(std::string_view log) {
  return {.registers = static_cast<std::uint32_t>(find_figure(log, " registers").value_or(0)),
          .shared_bytes = find_figure(log, " bytes smem").value_or(0),
          .local_bytes = find_figure(log, " bytes stack frame").value_or(0),
          .spill_bytes = find_figure(log, " bytes spill stores")};
}

}  // namespace lanewise::cuda
