#include "core/variables.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "core/allocation.h"
#include "core/tools.h"
#include "support/aligned_bytes.h"
#include "support/nearest.h"
#include "support/types.h"

namespace lanewise::core {

void Variables::add(const protocol::ParsedProgram& parsed, const Variables* elsewhere) {
  std::vector<const protocol::VariableInfo*> added;
  try {
    for (const auto& info : parsed.variables) {
      const auto known = by_symbol_.find(info.symbol);
      if (info.is_managed && elsewhere) {
        insert(info, elsewhere->storage(info.symbol));
      } else if (known == by_symbol_.end() || known->second.pending) {
        insert(info, allocate(info));
        added.push_back(&info);
      } else if (known->second.storage.size_bytes() != info.size) {
        throw CompileError(
            fmt::format("'{}' has changed since the program was compiled", info.name));
      }
    }
    // Afterwards, because an initial value may hold the address of any other variable.
    for (const auto* info : added) initialize(*info, storage(info->symbol));
  } catch (...) {
    for (const auto* info : added) by_symbol_.erase(info->symbol);
    throw;
  }
  for (const auto& info : parsed.constants) {
    by_symbol_.try_emplace(info.symbol, Symbol{info.name, info.type, info.in_constant_memory},
                           AnyBuffer(), info);
  }
  if (!parsed.coverage.symbol.empty())
    report_coverage_at_exit(parsed.coverage, storage(parsed.coverage.symbol));
}

void Variables::reset(const protocol::ParsedProgram& parsed) {
  for (const auto& info : parsed.variables) {
    if (info.symbol == parsed.coverage.symbol) continue;
    ++Access::allocation(storage(info.symbol))->host_writes;
    initialize(info, storage(info.symbol));
  }
}

void Variables::add(const std::shared_ptr<backend::VendorProgram>& program) {
  for (const auto& info : program->description().variables) {
    insert(info, Allocation::adopt(device_, program->address_of(info), info.size, program));
  }
}

const AnyBuffer& Variables::storage(const std::string& symbol) const {
  const auto found = by_symbol_.find(symbol);
  if (found == by_symbol_.end()) throw InternalError(fmt::format("'{}' has no storage", symbol));
  return found->second.storage;
}

AnyBuffer Variables::find(std::string_view name, ElementType element) {
  std::vector<Variable*> matches;
  std::vector<std::string> names;
  for (auto& [symbol, variable] : by_symbol_) {
    if (variable.symbol.name.empty()) continue;
    if (variable.symbol.name == name) matches.push_back(&variable);
    names.push_back(variable.symbol.name);
  }
  if (matches.empty()) {
    throw UsageError(fmt::format("the program has no __device__ or __constant__ variable '{}'{}",
                                 name, suggest_nearest(name, names)));
  }
  if (matches.size() > 1) {
    throw UsageError(fmt::format("several of the program's sources have their own '{}'", name));
  }
  const Symbol& symbol = matches.front()->symbol;
  if (!is_made_of(symbol.type, element)) {
    throw UsageError(fmt::format("variable '{}' has type {}, which is not made of {}", name,
                                 symbol.type.name, describe(element)));
  }
  return materialize(*matches.front()).reinterpret(element);
}

AnyBuffer Variables::find_symbol(const std::string& symbol) {
  const auto found = by_symbol_.find(symbol);
  return found == by_symbol_.end() ? AnyBuffer() : materialize(found->second);
}

const AnyBuffer& Variables::materialize(Variable& variable) {
  auto& [symbol, storage, pending] = variable;
  if (pending) {
    storage = allocate(*pending);
    initialize(*pending, storage);
    pending.reset();
  }
  return storage;
}

std::vector<Symbol> Variables::named() const {
  std::vector<Symbol> symbols;
  for (const auto& [symbol, variable] : by_symbol_) {
    if (!variable.symbol.name.empty()) symbols.push_back(variable.symbol);
  }
  return symbols;
}

void Variables::insert(const protocol::VariableInfo& info, AnyBuffer storage) {
  Access::allocation(storage)->is_variable = true;
  largest_bytes_ = std::max<std::size_t>(largest_bytes_, info.size);
  by_symbol_.insert_or_assign(
      info.symbol, Variable{{info.name, info.type, info.in_constant_memory}, std::move(storage)});
}

AnyBuffer Variables::allocate(const protocol::VariableInfo& info) {
  const Memory memory = info.is_managed ? Memory::managed : Memory::device;
  const AnyBuffer padded = device_.handle().allocate(info.size + info.alignment, {}, memory);
  const auto address = reinterpret_cast<std::uintptr_t>(padded.address());
  const AnyBuffer storage =
      Allocation::adopt(device_, reinterpret_cast<void*>(align_up(address, info.alignment)),
                        info.size, std::make_shared<AnyBuffer>(padded), memory);
  return info.is_read_only ? storage.read_only() : storage;
}

void Variables::initialize(const protocol::VariableInfo& info, const AnyBuffer& buffer) {
  void* to = Access::address(buffer);
  const bool is_followed = info.in_constant_memory && info.size <= KnownValue::most_bytes;
  if (info.initial_bytes.empty() && info.relocations.empty() && !is_followed)
    return device_.zero_now(to, info.size);
  std::string bytes = info.initial_bytes;
  bytes.resize(info.size);
  for (const protocol::Relocation& relocation : info.relocations) {
    const auto target = reinterpret_cast<std::uint64_t>(storage(relocation.symbol).address());
    const std::uint64_t address = target + relocation.addend;
    std::memcpy(&bytes.at(relocation.offset), &address, sizeof address);
  }
  device_.copy_now(to, bytes.data(), bytes.size());
  Allocation& allocation = *Access::allocation(buffer);
  if (allocation.value) {
    allocation.value->write(0, bytes);
  } else if (is_followed) {
    allocation.value = std::make_unique<KnownValue>(bytes, allocation.host_writes);
  }
}

}  // namespace lanewise::core
