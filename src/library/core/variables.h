#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "backend/backend.h"
#include "lanewise/buffer.h"
#include "protocol/parse.h"

namespace lanewise::core {

// The storage of a program's variables, which all its binaries share. Not thread-safe.
class Variables {
 public:
  explicit Variables(DeviceState& device) : device_(device) {}

  // Allocates and initialises those that are new. The managed ones are `elsewhere`'s, if that is
  // the same program on another device.
  void add(const protocol::ParsedProgram& parsed, const Variables* elsewhere = nullptr);
  // Gives them their initial values again.
  void reset(const protocol::ParsedProgram& parsed);
  void add(const std::shared_ptr<backend::VendorProgram>& program);

  const AnyBuffer& storage(const std::string& symbol) const;
  // Empty if there is none. Unlike `storage`, this also gives constants that kernels have copies
  // of.
  AnyBuffer find_symbol(const std::string& symbol);
  // By name in C++; a UsageError if there is none, or it is not made of `element`.
  AnyBuffer find(std::string_view name, ElementType element);
  std::vector<Symbol> named() const;
  std::size_t largest_bytes() const { return largest_bytes_; }

 private:
  struct Variable {
    Symbol symbol;
    AnyBuffer storage;
    // Of a constant that no kernel reads from here, until the host asks for it.
    std::optional<protocol::VariableInfo> pending;
  };

  void insert(const protocol::VariableInfo& info, AnyBuffer storage);
  const AnyBuffer& materialize(Variable& variable);
  AnyBuffer allocate(const protocol::VariableInfo& info);
  void initialize(const protocol::VariableInfo& info, const AnyBuffer& buffer);

  DeviceState& device_;
  std::map<std::string, Variable> by_symbol_;
  std::size_t largest_bytes_ = 0;
};

}  // namespace lanewise::core
