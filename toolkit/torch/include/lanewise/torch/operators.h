// An operator's CUDA version is registered for the CPU, in place of any CPU version that it has.
#pragma once

#include <optional>

namespace lanewise_torch {

class Registration {
 public:
  Registration(void (*define)(torch::Library&), const char* space, c10::DispatchKey key,
               const char* file, uint32_t line) {
    // PyTorch would warn that a version is replaced.
    struct Silence : c10::WarningHandler {
      void process(const c10::Warning&) override {}
    } silence;
    const c10::WarningUtils::WarningHandlerGuard guard(&silence);
    library_.emplace(torch::Library::IMPL, define, space, key, file, line);
  }

 private:
  std::optional<torch::detail::TorchLibraryInit> library_;
};

}  // namespace lanewise_torch

// The last to register wins, so all other keys go first. Pasting sees the key before it is renamed.
#define __LW_PRIORITY_CUDA , 2000
#define __LW_SECOND(first, second, ...) second
#define __LW_PRIORITY(...) __LW_SECOND(__VA_ARGS__, 1000, )
#define __LW_IMPLEMENT(space, key, priority, library, name)                                   \
  static void name(torch::Library&);                                                          \
  [[gnu::init_priority(priority)]] static const lanewise_torch::Registration C10_CONCATENATE( \
      name, _registration)(name, space, c10::DispatchKey::key, __FILE__, __LINE__);           \
  void name(torch::Library& library)

#undef TORCH_LIBRARY_IMPL
#define TORCH_LIBRARY_IMPL(space, key, library)                            \
  __LW_IMPLEMENT(#space, key, __LW_PRIORITY(__LW_PRIORITY_##key), library, \
                 C10_CONCATENATE(lanewise_implement_, C10_UID))
