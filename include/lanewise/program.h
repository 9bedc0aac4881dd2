#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lanewise/buffer.h"
#include "lanewise/export.h"
#include "lanewise/handle.h"
#include "lanewise/kernel.h"
#include "lanewise/signature.h"

namespace lanewise {

/// A __device__ or __constant__ variable.
struct Symbol {
  std::string name;  ///< as written in C++
  Type type;
  bool in_constant_memory = false;
};

/// Compiled CUDA C++ on one device, with its own copy of each variable.
class LANEWISE_API Program {
 public:
  Device device() const;

  /// A kernel by its name in C++: "f", "ns::f" or "scale<float, 4>". Templates are instantiated on
  /// demand. An unknown name is a UsageError that suggests the nearest.
  Kernel kernel(std::string_view name) const;

  /// The kernels that the source defines, and the templates instantiated so far.
  std::vector<Signature> kernels() const;

  /// A variable's storage, to read, write or pass like any buffer. A const one's is read-only.
  AnyBuffer symbol(std::string_view name) const;
  /// The same, checking that the variable is a `T` or is made of them.
  template <class T>
  Buffer<T> symbol(std::string_view name) const {
    return symbol(name, ElementType::of<T>()).template as<T>();
  }
  AnyBuffer symbol(std::string_view name, ElementType element) const;
  /// Sets a variable as a launch sets a parameter, after waiting for the device. The program keeps
  /// the value's buffers and textures alive until this is next called for the variable.
  void write_symbol(std::string_view name, const Argument& value) const;
  std::vector<Symbol> symbols() const;

  /// The compiler's warnings, and the options that it ignored.
  const std::string& notes() const;

  /// Whether a file that its sources include, embed or looked for has changed since. The program
  /// itself goes on with what it read, also for later instances of templates.
  bool is_outdated() const;

 private:
  friend core::Access;
  explicit Program(std::shared_ptr<core::ProgramState> state) : state_(std::move(state)) {}

  std::shared_ptr<core::ProgramState> state_;
};

}  // namespace lanewise
