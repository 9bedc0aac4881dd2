#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "lanewise/buffer.h"
#include "lanewise/texture.h"

namespace lanewise {

/// A number that may change between a graph's runs: see Graph::parameter. A launch outside a graph
/// takes its initial value.
template <class T>
struct Parameter {
  std::uint64_t id;
  T initial;
};

/// A value for one kernel parameter, or for a part of one. A launch converts it to the declared
/// type, and throws a UsageError that names the parameter if it does not fit.
class Argument {
 public:
  struct Real {
    double value;
    bool may_be_integer;
  };
  struct Complex {
    double real, imag;
  };
  struct Address {
    const void* value;
  };
  /// Memory of the kernel's device that the caller keeps until the launch has finished, and for as
  /// long as a Launch or a graph refers to it. Unlike Device::view it costs nothing to make.
  struct Borrowed {
    std::span<std::byte> memory;  ///< all that the kernel may reach through the pointer
    ElementType element;
    std::size_t offset = 0;  ///< of the pointer, in bytes
    bool is_part = false;  ///< `memory` may lie in more, of unknown extent, that kernels reach too
  };
  struct Changing {
    template <class T>
    explicit Changing(Parameter<T> parameter)
        : id(parameter.id), value(Wide<T>(parameter.initial)) {}

    template <class T>
    using Wide =
        std::conditional_t<std::floating_point<T>, double,
                           std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>;
    std::uint64_t id;
    std::variant<std::int64_t, std::uint64_t, double> value;
  };
  using Bytes = std::span<const std::byte>;
  using Elements = std::vector<Argument>;
  using Fields = std::vector<std::pair<std::string, Argument>>;
  using Value = std::variant<std::int64_t, std::uint64_t, Real, AnyBuffer, Address, Bytes, Elements,
                             Fields, Changing, Complex, Borrowed, AnyTexture>;

  /// For an integer, bool, enumeration or floating-point parameter whose range holds the value.
  template <std::integral T>
    requires(sizeof(T) <= 8)
  Argument(T value)
      : value_(std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>{value}) {}
  template <class T>
    requires std::is_enum_v<T>
  Argument(T value) : Argument(static_cast<std::underlying_type_t<T>>(value)) {}

  /// For a half, bfloat16, float or double parameter; rounded to nearest.
  template <std::floating_point T>
  Argument(T value) : value_(Real{widen(value), false}) {}

  /// For a complex parameter, or any struct of two floating-point numbers; rounded to nearest.
  template <ComplexNumber T>
  Argument(const T& value) : value_(Complex{widen(value.real()), widen(value.imag())}) {}

  template <class T>
  Argument(const Parameter<T>& parameter) : value_(Changing(parameter)) {}

  /// For a pointer. Pass a slice to point into a buffer.
  Argument(AnyBuffer buffer) : value_(std::move(buffer)) {}
  template <class T>
  Argument(const Buffer<T>& buffer) : value_(std::in_place_type<AnyBuffer>, buffer) {}
  Argument(Borrowed memory) : value_(memory) {}
  Argument(std::nullptr_t) : value_(Address{nullptr}) {}

  /// For a cudaTextureObject_t or a cudaSurfaceObject_t. Another library's handle is an integer.
  Argument(AnyTexture texture) : value_(std::move(texture)) {}
  Argument(const Texture& texture) : Argument(AnyTexture(texture)) {}
  Argument(const Surface& surface) : Argument(AnyTexture(surface)) {}

  /// For a struct of the same size. Refers to `object`, which must outlive the Argument.
  template <class T>
    requires((std::is_class_v<T> || std::is_union_v<T>) && std::is_trivially_copyable_v<T> &&
             !ComplexNumber<T>)
  Argument(const T& object) : value_(Bytes(std::as_bytes(std::span(&object, 1)))) {}

  /// A number from text, which has no type of its own: 2.0 also suits an integer parameter.
  static Argument number(double value) { return Argument(std::in_place, Real{value, true}); }
  /// A raw address on the device. Nothing about it can be checked or assumed.
  static Argument address(const void* value) { return Argument(std::in_place, Address{value}); }
  /// The exact bytes of a struct or an array. They must outlive the Argument.
  static Argument bytes(Bytes bytes) { return Argument(std::in_place, bytes); }
  /// Every element of an array, or every field of a struct, in order.
  static Argument elements(Elements values) { return Argument(std::in_place, std::move(values)); }
  /// Every field of a struct, by name; of a union's overlapping fields, one.
  static Argument fields(Fields values) { return Argument(std::in_place, std::move(values)); }

  const Value& value() const { return value_; }

 private:
  // A cast would make a denormal zero if the host flushes them, as -ffast-math arranges.
  static double widen(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    if ((bits & 0x7f800000) != 0) return value;
    return (bits & 0x7fffff) * (bits >> 31 ? -0x1p-149 : 0x1p-149);
  }
  static double widen(auto value) { return static_cast<double>(value); }

  template <class T>
  Argument(std::in_place_t, T value) : value_(std::move(value)) {}

  Value value_;
};

}  // namespace lanewise
