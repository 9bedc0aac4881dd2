#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "lanewise/export.h"
#include "lanewise/handle.h"
#include "lanewise/signature.h"

namespace lanewise {

class Device;
template <class T>
class Buffer;

/// `std::complex` of float or double, or a class like it.
template <class T>
concept ComplexNumber = requires(T number) {
  requires std::floating_point<decltype(number.real())>;
  requires sizeof(T) == 2 * sizeof(number.imag());
};

/// What a buffer holds. The default is untyped bytes, which any pointer parameter may view.
struct ElementType {
  Type::Kind kind = Type::Kind::none;
  std::size_t size = 1;

  template <class T>
  static constexpr ElementType of() {
    using Plain = std::remove_cv_t<T>;
    static_assert(std::is_trivially_copyable_v<Plain>, "a buffer's elements are copied as bytes");
    if constexpr (std::is_same_v<Plain, std::byte>) return {};
    if constexpr (std::is_enum_v<Plain>) return of<std::underlying_type_t<Plain>>();
    if constexpr (std::is_same_v<Plain, bool>) return {Type::Kind::boolean, sizeof(T)};
    if constexpr (std::is_floating_point_v<Plain>) return {Type::Kind::floating, sizeof(T)};
    if constexpr (std::is_signed_v<Plain>) return {Type::Kind::signed_integer, sizeof(T)};
    if constexpr (std::is_unsigned_v<Plain>) return {Type::Kind::unsigned_integer, sizeof(T)};
    if constexpr (std::is_pointer_v<Plain>) return {Type::Kind::pointer, sizeof(T)};
    if constexpr (ComplexNumber<Plain>) return {Type::Kind::complex, sizeof(T)};
    return {Type::Kind::record, sizeof(T)};
  }

  bool operator==(const ElementType&) const = default;
};

/// A range of memory that one device's kernels can use, with its element type known at run time.
///
/// Copies and slices share the memory. It is released once the last of them is gone and the work
/// that was submitted until then has finished.
class LANEWISE_API AnyBuffer {
 public:
  /// Holds nothing, and reaches a kernel as a null pointer.
  AnyBuffer() = default;

  Device device() const;
  ElementType element_type() const { return element_; }
  std::size_t size() const { return bytes_ / element_.size; }
  std::size_t size_bytes() const { return bytes_; }
  bool empty() const { return bytes_ == 0; }
  bool is_read_only() const { return read_only_; }

  /// The address as kernels see it. The host may use it for pinned memory and on the CPU device.
  /// Once a __constant__ variable's is known, each launch on a GPU costs a copy of the variable.
  void* address() const;
  /// The same, but a UsageError for a graph's scratch buffer, whose address leads to no memory.
  void* share_address() const;

  /// The elements from `first` on, or `count` of them.
  AnyBuffer slice(std::size_t first) const;
  AnyBuffer slice(std::size_t first, std::size_t count) const;

  /// The same bytes as elements of another type, which must divide them.
  AnyBuffer reinterpret(ElementType element) const;
  template <class T>
  Buffer<T> as() const {
    return Buffer<T>(reinterpret(ElementType::of<T>()));
  }

  /// A handle that can neither be written nor passed for a pointer to non-const.
  AnyBuffer read_only() const;

  /// These wait for all work on the device, copy the whole buffer, and return when that is done.
  void read_bytes(std::span<std::byte> to) const;
  void write_bytes(std::span<const std::byte> from) const;

 private:
  friend core::Access;

  std::shared_ptr<core::Allocation> allocation_;
  std::byte* address_ = nullptr;
  std::size_t bytes_ = 0;
  ElementType element_;
  bool read_only_ = false;
};

/// A buffer of `T`. Launches check `T`, and its constness, against the kernel's parameter.
template <class T>
class Buffer : public AnyBuffer {
 public:
  using Value = std::remove_const_t<T>;

  Buffer() = default;
  template <class Writable>
    requires(std::is_const_v<T> && std::is_same_v<Writable, Value>)
  Buffer(const Buffer<Writable>& writable) : AnyBuffer(writable.read_only()) {}

  T* data() const { return static_cast<T*>(address()); }

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): the same, keeping the type
  Buffer slice(std::size_t first) const { return Buffer(AnyBuffer::slice(first)); }
  Buffer slice(std::size_t first, std::size_t count) const {
    return Buffer(AnyBuffer::slice(first, count));
  }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

  /// Like read_bytes and write_bytes, these wait for the device and for the copy.
  void read(std::span<Value> to) const { read_bytes(std::as_writable_bytes(to)); }
  void write(std::span<const Value> from) const
    requires(!std::is_const_v<T>)
  {
    write_bytes(std::as_bytes(from));
  }
  std::vector<Value> download() const {
    // std::vector<bool> holds bits, so it cannot be copied into.
    using Stored = std::conditional_t<std::is_same_v<Value, bool>, unsigned char, Value>;
    std::vector<Stored> values(size());
    read_bytes(std::as_writable_bytes(std::span(values)));
    if constexpr (std::is_same_v<Stored, Value>) {
      return values;
    } else {
      return {values.begin(), values.end()};
    }
  }

 private:
  friend AnyBuffer;

  explicit Buffer(AnyBuffer buffer)
      : AnyBuffer(std::is_const_v<T> ? buffer.read_only() : std::move(buffer)) {}
};

}  // namespace lanewise
