#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace lanewise {

struct Field;

/// A C++ type as a kernel declares it. An enumeration is described by its underlying integer.
struct Type {
  enum class Kind {
    none,  ///< void, a function, or a struct that is incomplete or is already being described
    boolean,
    signed_integer,
    unsigned_integer,
    floating,  ///< half, float or double, by size
    bfloat16,
    pointer,
    array,
    record,
    complex,  ///< cuComplex or a `complex<T>`; its two `fields` are the real and imaginary parts
  };

  Kind kind = Kind::none;
  std::string name;  ///< as C++ spells it
  std::size_t size = 0;
  std::size_t alignment = 1;
  bool is_const = false;
  std::vector<Type> element;  ///< one entry, for a pointer or an array
  std::vector<Field> fields;  ///< for a record, those of its bases first
};

/// A member of a struct, or a kernel's parameter.
struct Field {
  std::string name;
  Type type;
  std::size_t offset = 0;  ///< in bytes, within the struct or the packed arguments
  /// For a pointer parameter: whether the kernel may write through it, if its code settles that.
  std::optional<bool> is_written;
  int bits = 0;       ///< the width of a bit-field, and otherwise 0
  int first_bit = 0;  ///< of a bit-field, within the byte at `offset`
};

/// What a kernel is called and what it takes.
struct Signature {
  std::string name;  ///< as written in C++, with namespaces and template arguments
  std::vector<Field> parameters;
  std::size_t argument_bytes = 0;  ///< the parameters, packed in order at their own alignments
  int max_threads_per_block = 0;   ///< from __launch_bounds__, or 0
};

}  // namespace lanewise
