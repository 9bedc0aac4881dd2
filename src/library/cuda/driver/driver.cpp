#include "cuda/driver/driver.h"

#include <fmt/format.h>

#include <variant>
#include "support/long_mutex.h"

namespace lanewise::cuda {
namespace {

std::variant<Driver, std::string> load_driver() {
  try {
    const Driver loaded;
    const Result result = loaded.init(0);
    if (result == Result::success) return loaded;
    return "no GPU: the CUDA driver does not start: " + loaded.describe(result);
  } catch (const DeviceError& error) {
    return fmt::format("no GPU: the CUDA driver is not installed ({})", error.what());
  }
}

}  // namespace

std::string Driver::describe(Result result) const {
  if (result == Result::not_initialized) {
    return "CUDA does not work in a process that was forked after its parent began to use it. Fork "
           "earlier, or start a new program, as Python's \"spawn\" does "
           "(CUDA_ERROR_NOT_INITIALIZED)";
  }
  const char* name = nullptr;
  const char* text = nullptr;
  error_name(result, &name);
  error_text(result, &text);
  if (!name || !text) return fmt::format("CUDA error {}", static_cast<int>(result));
  return fmt::format("{} ({})", text, name);
}

const Driver& driver() {
  static Lazy<std::variant<Driver, std::string>> lazy;
  const auto& loaded = lazy.get([] { return new auto(load_driver()); });
  if (const auto* failure = std::get_if<std::string>(&loaded)) throw DeviceError(*failure);
  return std::get<Driver>(loaded);
}

}  // namespace lanewise::cuda
