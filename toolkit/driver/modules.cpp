// Modules, libraries and linking. A library is a module, since ours serve every device.

#include <set>

#include "driver/call.h"
#include "protocol/module_text.h"
#include "raw/module.h"
#include "runtime/registration.h"
#include "support/read_file.h"

using namespace lanewise;
using namespace lanewise::driver;

struct CUmod_st {
  ~CUmod_st() {
    for (const std::string& symbol : kernels) runtime::forget_kernel(&symbol);
  }

  const std::vector<std::string> units;
  raw::Module code;
  std::mutex mutex;
  std::set<std::string> kernels;  // the address of a symbol here is that kernel's handle
};

namespace {

using Modules = runtime::Handles<CUmod_st>;

// The options that we act on. The others concern NVIDIA's compiler for PTX.
class Logs {
 public:
  Logs(unsigned count, const CUjit_option* options, void** values) {
    require(count == 0 || (options && values));
    for (unsigned i = 0; i < count; ++i) slots_[options[i]] = &values[i];
    if (slots_.contains(CU_JIT_WALL_TIME)) *slots_.at(CU_JIT_WALL_TIME) = nullptr;
    write(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
    write(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, "");
  }

  auto keep_error(const auto& work) const try {
    return work();
  } catch (const raw::Refusal& refusal) {
    write(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, refusal.explanation);
    throw;
  }

 private:
  void write(CUjit_option buffer, CUjit_option size, const std::string& text) const {
    if (!slots_.contains(buffer) || !slots_.contains(size)) return;
    auto* log = static_cast<char*>(*slots_.at(buffer));
    const auto room = static_cast<unsigned>(number(*slots_.at(size)));
    if (log && room != 0) log[text.copy(log, room - 1)] = '\0';
  }

  std::map<CUjit_option, void**> slots_;
};

struct Link {
  Logs logs;
  std::vector<std::string> units;
  std::string text;
};

using Links = runtime::Handles<Link>;

std::vector<std::string> read_units(const void* code) try {
  return protocol::read_module_text(&at(static_cast<const char*>(code)));
} catch (const UsageError& error) {
  throw raw::Refusal{Status::invalid_image, error.what()};
}

std::string read_code(const char* path) try {
  return read_file(&at(path));
} catch (const UsageError& error) {
  throw raw::Refusal{static_cast<Status>(CUDA_ERROR_FILE_NOT_FOUND), error.what()};
}

std::shared_ptr<CUmod_st> link_units(std::vector<std::string> units) {
  auto module = std::make_shared<CUmod_st>(std::move(units));
  for (const std::string& unit : module->units) module->code.add(unit.data());
  raw::Device* device = runtime::device_if_chosen();
  module->code.prepare(device ? *device : raw::Device::at(0));
  return module;
}

void load_module(CUmodule* handle, const void* code) {
  require(handle != nullptr);
  const std::shared_ptr<CUmod_st> module = link_units(read_units(code));
  keep_with_context(&CUctx_st::modules, module);
  *handle = Modules::add<CUmodule>(module);
}

template <class Function, class Module>
CUresult find_kernel(Function* handle, Module module, const char* name) {
  return call_anywhere([&] {
    const std::shared_ptr<CUmod_st> found = Modules::at(module);
    raw::Device* device = runtime::device_if_chosen();
    require(found->code.find_function(device ? *device : raw::Device::at(0), &at(name)) != nullptr,
            Status::not_found);
    const std::scoped_lock lock(found->mutex);
    const auto [symbol, is_new] = found->kernels.emplace(name);
    if (is_new) runtime::add_kernel(&*symbol, found->code, symbol->c_str());
    at(handle) = reinterpret_cast<Function>(const_cast<std::string*>(&*symbol));
  });
}

// Clang mangles the name of a static variable, which NVIDIA's compilers leave as it is.
AnyBuffer variable_named(raw::Module& code, const std::string& name) try {
  return code.variable(runtime::current_device(), name);
} catch (const raw::Refusal&) {
  return code.variable(runtime::current_device(), "_ZL" + std::to_string(name.size()) + name);
}

template <class Module>
CUresult find_variable(CUdeviceptr* address, size_t* bytes, Module module, const char* name) {
  return call([&] {
    const AnyBuffer variable = variable_named(Modules::at(module)->code, &at(name));
    if (address) *address = number(variable.address());
    if (bytes) *bytes = variable.size_bytes();
  });
}

template <class Module>
CUresult unload_when_idle(Module module) {
  return call_anywhere([&] {
    Modules::at(module);
    unload(reinterpret_cast<CUmodule>(module));
  });
}

}  // namespace

void lanewise::driver::unload(const CUmod_st* module) {
  for (raw::Device* device : raw::Device::all()) call_anywhere([&] { device->synchronize(); });
  Modules::take(module);
}

LANEWISE_DEFINE(cuModuleGetFunction, find_kernel)
LANEWISE_DEFINE(cuLibraryGetKernel, find_kernel)
LANEWISE_DEFINE(cuModuleGetGlobal, find_variable)
LANEWISE_DEFINE(cuLibraryGetGlobal, find_variable)
LANEWISE_DEFINE(cuLibraryGetManaged, find_variable)
LANEWISE_DEFINE(cuModuleUnload, unload_when_idle)
LANEWISE_DEFINE(cuLibraryUnload, unload_when_idle)

CUresult cuModuleLoadDataEx(CUmodule* module, const void* code, unsigned count,
                            CUjit_option* options, void** values) {
  return call([&] { Logs(count, options, values).keep_error([&] { load_module(module, code); }); });
}

CUresult cuModuleLoadData(CUmodule* module, const void* code) {
  return call([&] { load_module(module, code); });
}

CUresult cuModuleLoadFatBinary(CUmodule* module, const void* code) {
  return cuModuleLoadData(module, code);
}

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return call([&] { load_module(module, read_code(path).c_str()); });
}

CUresult cuLibraryLoadData(CUlibrary* library, const void* code, CUjit_option* jit_options,
                           void** jit_values, unsigned jit_count, CUlibraryOption*, void**,
                           unsigned) {
  return call_anywhere([&] {
    require(library != nullptr);
    *library = Modules::add<CUlibrary>(Logs(jit_count, jit_options, jit_values).keep_error([&] {
      return link_units(read_units(code));
    }));
  });
}

CUresult cuLibraryLoadFromFile(CUlibrary* library, const char* path, CUjit_option* jit_options,
                               void** jit_values, unsigned jit_count, CUlibraryOption* options,
                               void** values, unsigned count) {
  std::string code;
  if (const CUresult error = call_anywhere([&] { code = read_code(path); })) return error;
  return cuLibraryLoadData(library, code.c_str(), jit_options, jit_values, jit_count, options,
                           values, count);
}

CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  return call([&] { at(module) = Modules::at(library).get(); });
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return call([&] {
    runtime::function_at(kernel);
    at(function) = reinterpret_cast<CUfunction>(kernel);
  });
}

CUresult cuLinkCreate(unsigned count, CUjit_option* options, void** values, CUlinkState* link) {
  return call([&] {
    require(link != nullptr);
    *link = Links::add<CUlinkState>(std::make_shared<Link>(Logs(count, options, values)));
  });
}

CUresult cuLinkAddData(CUlinkState link, CUjitInputType type, void* code, size_t bytes, const char*,
                       unsigned, CUjit_option*, void**) {
  return call([&] {
    const std::shared_ptr<Link> state = Links::at(link);
    const std::string text(&at(static_cast<const char*>(code)), bytes);
    state->logs.keep_error([&] {
      // Our libcudadevrt.a is empty, since all code gets the device runtime.
      if (type == CU_JIT_INPUT_LIBRARY && text == "!<arch>\n") return;
      if (type == CU_JIT_INPUT_OBJECT || type == CU_JIT_INPUT_LIBRARY) {
        lack("linking an object or an archive as the program runs");
      }
      std::ranges::move(read_units(text.c_str()), std::back_inserter(state->units));
    });
  });
}

CUresult cuLinkAddFile(CUlinkState link, CUjitInputType type, const char* path, unsigned count,
                       CUjit_option* options, void** values) {
  std::string code;
  if (const CUresult error = call_anywhere([&] { code = read_code(path); })) return error;
  return cuLinkAddData(link, type, code.data(), code.size(), path, count, options, values);
}

// This links only to find errors. Loading does it again, from the cache.
CUresult cuLinkComplete(CUlinkState link, void** code, size_t* bytes) {
  return call([&] {
    const std::shared_ptr<Link> state = Links::at(link);
    require(code && !state->units.empty());
    state->logs.keep_error([&] { link_units(state->units); });
    state->text = protocol::write_module_text(state->units);
    *code = state->text.data();
    if (bytes) *bytes = state->text.size() + 1;
  });
}

CUresult cuLinkDestroy(CUlinkState link) {
  return call_anywhere([&] { Links::take(link); });
}
