#include "raw/module.h"

#include <fmt/format.h>

#include "core/program_state.h"
#include "core/tools.h"
#include "protocol/embedded.h"
#include "raw/function.h"
#include "raw/stand_ins.h"
#include "window/watchdog.h"

namespace lanewise::raw {
namespace {

struct Modules {
  std::mutex mutex;
  std::vector<Module*> all;
};

Modules& modules() {
  static auto& instance = *new Modules;
  return instance;
}

}  // namespace

Module::Module() {
  const std::scoped_lock lock(modules().mutex);
  modules().all.push_back(this);
}

Module::~Module() {
  if (!by_ordinal_.empty()) window::reset_all();
  const std::scoped_lock lock(modules().mutex);
  std::erase(modules().all, this);
}

// Code that cannot be read is refused when it is needed.
bool Module::is_relocatable(const void* embedded) try {
  return protocol::EmbeddedCode::decode(embedded).is_relocatable;
} catch (const UsageError&) {
  return false;
}

void Module::add(const void* embedded) {
  const std::scoped_lock lock(mutex_);
  embedded_.push_back(embedded);
}

Module::Loaded& Module::load(Device& device) try {
  if (by_ordinal_.contains(device.ordinal)) return by_ordinal_.at(device.ordinal);
  if (failure_) throw Refusal{*failure_};
  std::vector<std::string> units;
  int capability = 0;
  for (const void* embedded : embedded_) {
    const auto code = protocol::EmbeddedCode::decode(embedded);
    const auto& image = code.image_for(device.properties().compute_capability);
    if (image.is_error) {
      failure_ = Status::no_image;
      throw Refusal{Status::no_image,
                    fmt::format("the program's code for sm_{} did not compile:\n{}",
                                image.compute_capability, image.bytes)};
    }
    units.emplace_back(image.bytes);
    capability = static_cast<int>(image.compute_capability);
  }
  auto program = std::make_shared<core::ProgramState>(core::Access::state(device.handle),
                                                      std::move(units), first_);
  if (!first_) first_ = program.get();
  return by_ordinal_[device.ordinal] = {program, capability, StandIns::create(program)};
} catch (const DeviceError&) {
  throw;
} catch (const Error& error) {
  failure_ = Status::invalid_image;
  throw Refusal{Status::invalid_image, error.what()};
}

void Module::prepare(Device& device) {
  const std::scoped_lock lock(mutex_);
  load(device);
}

Function* Module::find_function(Device& device, const std::string& symbol) {
  const std::scoped_lock lock(mutex_);
  Loaded& loaded = load(device);
  core::KernelState* kernel = loaded.program->find_kernel_by_symbol(symbol);
  if (!kernel) return nullptr;
  std::shared_ptr<Function>& function = loaded.functions[symbol];
  if (!function)
    function = std::make_shared<Function>(
        device, std::shared_ptr<core::KernelState>(loaded.program, kernel),
        loaded.compute_capability, loaded.stand_ins);
  return function.get();
}

Function& Module::function(Device& device, const std::string& symbol) {
  if (Function* found = find_function(device, symbol)) return *found;
  throw Refusal{Status::invalid_function,
                fmt::format("kernel '{}' has no code for the device; its definition and its "
                            "launch must not depend on __CUDA_ARCH__",
                            symbol)};
}

AnyBuffer Module::variable(Device& device, const std::string& symbol) {
  const std::scoped_lock lock(mutex_);
  AnyBuffer storage = load(device).program->find_variable_by_symbol(symbol);
  core::Allocation* allocation = core::Access::allocation(storage);
  require(allocation != nullptr, Status::invalid_symbol);
  allocation->ordinal = device.ordinal;
  return storage;
}

void Module::prepare_all(Device& device) {
  constexpr std::size_t most_modules = 8;
  const std::scoped_lock lock(modules().mutex);
  // Coverage also counts the code that never runs.
  if (modules().all.size() > most_modules && !core::choose_tools(device.properties(), {}).cover)
    return;
  for (Module* module : modules().all) {
    const std::scoped_lock its_lock(module->mutex_);
    // Static objects may allocate before all the relocatable sources are known.
    if (module->failure_ || module->embedded_.size() != 1 ||
        is_relocatable(module->embedded_.front()))
      continue;
    try {
      module->load(device);
    } catch (const Refusal&) {
      module->failure_.reset();
    }
  }
}

void Module::reset_all(const Device& device) {
  const std::scoped_lock lock(modules().mutex);
  for (Module* module : modules().all) {
    const std::scoped_lock its_lock(module->mutex_);
    const auto loaded = module->by_ordinal_.find(device.ordinal);
    if (loaded != module->by_ordinal_.end()) loaded->second.program->reset_variables();
  }
}

}  // namespace lanewise::raw
