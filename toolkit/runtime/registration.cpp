// Objects call the functions at the end of this file, so those never change: see
// toolkit/nvcc/registration.h.

#include "runtime/registration.h"

namespace lanewise::runtime {
namespace {

struct Entry {
  raw::Module& module;
  const char* name;
  std::atomic<raw::Function*> function = nullptr;  // on the device that last used it
  std::atomic<void*> managed = nullptr;
};

struct Source {
  raw::Module* module;
  const void* library;
  std::vector<const void*> addresses;
};

struct Registry {
  std::mutex mutex;
  std::unordered_map<const void*, Source> sources;            // by their embedded code
  std::unordered_map<const void*, raw::Module*> relocatable;  // by executable or library
  std::unordered_map<const void*, Entry> kernels, variables;
  std::unordered_map<const void*, const void*> shadows;  // of managed variables, by their address
};

std::atomic<std::uint64_t> unloads = 0;

Registry& registry() {
  static auto& instance = *new Registry;
  return instance;
}

// Each source that uses an instance of a template registers it, and any of them will do.
void add(std::unordered_map<const void*, Entry>& symbols, const void* embedded, const void* address,
         const char* name) {
  const std::scoped_lock lock(registry().mutex);
  Source& source = registry().sources.at(embedded);
  if (symbols.try_emplace(address, *source.module, name).second)
    source.addresses.push_back(address);
}

Entry& find(std::unordered_map<const void*, Entry>& symbols, const void* address,
            Status otherwise) {
  const std::scoped_lock lock(registry().mutex);
  auto found = symbols.find(address);
  if (found == symbols.end() && registry().shadows.contains(address)) {
    found = symbols.find(registry().shadows.at(address));
  }
  require(found != symbols.end(), otherwise);
  return found->second;
}

}  // namespace

raw::Function& function_at(const void* stub, raw::Device& device) {
  // Launches come here, so each thread remembers a few kernels and takes no lock for them.
  struct Found {
    const void* stub;
    std::uint64_t unloads;
    Entry* kernel;
  };
  thread_local std::array<Found, 31> recent;
  Found& found = recent[reinterpret_cast<std::uintptr_t>(stub) % recent.size()];
  if (const std::uint64_t now = unloads; !stub || found.stub != stub || found.unloads != now) {
    found = {stub, now, &find(registry().kernels, stub, Status::invalid_function)};
  }
  Entry& kernel = *found.kernel;
  raw::Function* function = kernel.function;
  if (!function || &function->device != &device) [[unlikely]] {
    kernel.function = function = &kernel.module.function(device, kernel.name);
  }
  return *function;
}

void add_kernel(const void* handle, raw::Module& module, const char* symbol) {
  const std::scoped_lock lock(registry().mutex);
  registry().kernels.try_emplace(handle, module, symbol);
}

void forget_kernel(const void* handle) {
  const std::scoped_lock lock(registry().mutex);
  ++unloads;
  registry().kernels.erase(handle);
}

AnyBuffer variable_at(const void* shadow) {
  raw::Device& device = current_device();
  const Entry& variable = find(registry().variables, shadow, Status::invalid_symbol);
  return variable.module.variable(device, variable.name);
}

}  // namespace lanewise::runtime

using namespace lanewise;
using namespace lanewise::runtime;

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* kernel) {
  return call([&] {
    function_at(kernel);
    at(function) = static_cast<cudaFunction_t>(const_cast<void*>(kernel));
  });
}

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return call([&] { at(address) = variable_at(symbol).address(); });
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return call([&] { at(bytes) = variable_at(symbol).size_bytes(); });
}

#pragma GCC visibility push(default)
extern "C" {

void __lanewise_register(const void* embedded, const void* library) {
  const std::scoped_lock lock(registry().mutex);
  raw::Module* alone = nullptr;
  raw::Module*& module =
      raw::Module::is_relocatable(embedded) ? registry().relocatable[library] : alone;
  if (!module) module = new raw::Module;
  module->add(embedded);
  registry().sources[embedded] = {module, library};
}

void __lanewise_unregister(const void* embedded) {
  const std::scoped_lock lock(registry().mutex);
  ++unloads;
  const auto source = registry().sources.extract(embedded);
  registry().relocatable.erase(source.mapped().library);
  for (const void* address : source.mapped().addresses) {
    registry().kernels.erase(address);
    registry().variables.erase(address);
  }
}

// The program cannot go on without the variable, and has no place for an error.
void* __lanewise_managed(const void* shadow) {
  void* address = nullptr;
  const cudaError_t error = call([&] {
    Entry& variable = find(registry().variables, shadow, Status::invalid_symbol);
    address = variable.managed;
    if (address) return;
    variable.managed = address = variable.module.variable(chosen_device(), variable.name).address();
    const std::scoped_lock lock(registry().mutex);
    registry().shadows[address] = shadow;
  });
  if (error == cudaSuccess) return address;
  std::fprintf(stderr, "lanewise: a __managed__ variable has no memory: %s\n",
               cudaGetErrorString(error));
  std::abort();
}

// Clang passes these more arguments than we need.
void __cudaRegisterFunction(const void* embedded, const void* stub, const char*, const char* name) {
  add(registry().kernels, embedded, stub, name);
}

void __cudaRegisterVar(const void* embedded, const void* shadow, const char*, const char* name) {
  add(registry().variables, embedded, shadow, name);
}

void __cudaRegisterTexture(const void* embedded, const void* shadow, const char*,
                           const char* name) {
  add(registry().variables, embedded, shadow, name);
}

void __cudaRegisterSurface(const void* embedded, const void* shadow, const char*,
                           const char* name) {
  add(registry().variables, embedded, shadow, name);
}
}
#pragma GCC visibility pop
