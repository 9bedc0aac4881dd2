#include "lanewise/program.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/pack_arguments.h"
#include "core/program_state.h"
#include "lanewise/error.h"

namespace lanewise {

Device Program::device() const { return state_->device().handle(); }

Kernel Program::kernel(std::string_view name) const {
  // The handle shares ownership of the whole program, whose variables the kernel uses.
  return core::Access::wrap<Kernel>(
      std::shared_ptr<core::KernelState>(state_, &state_->kernel(name)));
}

std::vector<Signature> Program::kernels() const { return state_->signatures(); }

AnyBuffer Program::symbol(std::string_view name) const { return state_->symbol(name, {}); }

AnyBuffer Program::symbol(std::string_view name, ElementType element) const {
  return state_->symbol(name, element);
}

void Program::write_symbol(std::string_view name, const Argument& value) const {
  const AnyBuffer storage = symbol(name);
  const std::vector<Symbol> all = symbols();
  std::vector<std::byte> bytes(storage.size_bytes());
  const Symbol& variable = *std::ranges::find(all, name, &Symbol::name);
  if (storage.is_read_only()) throw UsageError(fmt::format("variable '{}' is const", name));
  core::References references =
      core::pack_variable(state_->device(), variable, value, bytes.data());
  storage.write_bytes(bytes);
  state_->keep_for(variable, std::move(references));
}

bool Program::is_outdated() const { return state_->is_outdated(); }

std::vector<Symbol> Program::symbols() const { return state_->symbols(); }

const std::string& Program::notes() const { return state_->notes(); }

}  // namespace lanewise
