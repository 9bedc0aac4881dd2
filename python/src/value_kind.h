#pragma once

// What sort of argument a Python object is, decided once for each type.

#include "array.h"

namespace lanewise::python {

// What `lanewise.strided` returns: an array whose strides the kernel handles itself.
struct Strided {
  nb::object array;
};

struct ValueKind {
  enum Sort {
    none,
    truth,
    integer,
    real,
    complex,
    array,
    buffer,
    texture,
    strided,
    parameter,
    list,
    dict,
    other
  };

  static ValueKind of(nb::handle value);

  Sort sort;
  ArrayReader reader;
};

// Turns a value of the sort `other` into one of another sort, or throws a UsageError.
nb::object simplify(nb::handle value);

// An array, and the object that holds it. Throws a UsageError for anything else.
std::pair<Array, nb::object> read_array(nb::handle value, Axes* axes = nullptr);
std::pair<Array, nb::object> read_contiguous(nb::handle value, Axes* axes = nullptr);

}  // namespace lanewise::python
