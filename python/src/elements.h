#pragma once

// Element types as NumPy and DLPack spell them.

#include "binding.h"
#include "dlpack.h"
#include "fields.h"

namespace lanewise::python {

nb::module_ numpy();

// These throw a UsageError for elements that no kernel can use, such as Python objects.
ElementType element_of(dlpack::Number number);
ElementType element_of(nb::handle numpy_dtype);

// Structs have no such form.
std::optional<dlpack::Number> to_dlpack(ElementType element);

// An element type, and the dtype that gives a struct's fields their names.
struct DataType {
  explicit DataType(ElementType element) : element(element) {}
  // From anything that `numpy.dtype` takes, a PyTorch dtype, or "bfloat16".
  explicit DataType(nb::handle dtype);

  // Unless it was given as a dtype, bfloat16 appears as its bits.
  nb::object to_numpy() const;
  std::string name() const;
  // Null unless it is a structured dtype.
  std::shared_ptr<const Fields> fields() const;

  ElementType element;
  nb::object given;
};

}  // namespace lanewise::python
