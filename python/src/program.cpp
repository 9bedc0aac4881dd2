#include "program.h"

#include <fmt/format.h>

#include <algorithm>

#include "arguments.h"
#include "buffer.h"

namespace lanewise::python {
namespace {

Symbol find_symbol(const Program& program, std::string_view name) {
  program.symbol(name);  // refuses an unknown name
  const std::vector<Symbol> symbols = program.symbols();
  return *std::ranges::find(symbols, name, &Symbol::name);
}

// Without a dtype, it has the variable's own shape and elements.
Buffer storage_of(const Program& program, std::string_view name, nb::handle dtype) {
  if (!dtype.is_none()) {
    const DataType type(dtype);
    const Buffer whole(without_gil([&] { return program.symbol(name, type.element); }));
    if (const auto fields = type.fields()) fields->check(find_symbol(program, name).type);
    return whole.part(whole.memory, type);
  }
  const Symbol variable = without_gil([&] { return find_symbol(program, name); });
  Dimensions shape;
  const Type* type = &variable.type;
  for (; type->kind == Type::Kind::array; type = &type->element.front()) {
    shape.push_back(static_cast<std::int64_t>(type->size / std::max(type->element[0].size, 1UL)));
  }
  if (shape.empty()) shape.push_back(1);
  const bool is_pointer = type->kind == Type::Kind::pointer;
  const ElementType element{is_pointer ? Type::Kind::unsigned_integer : type->kind, type->size};
  return {without_gil([&] { return program.symbol(name); }), DataType(element), shape};
}

Buffer symbol(const ProgramWithOwners& program, std::string_view name, nb::handle dtype) {
  Buffer buffer = storage_of(program, name, dtype);
  if (program.device().kind() == DeviceKind::cpu) buffer.owners = program.owners;
  return buffer;
}

KernelWithOwners kernel(const ProgramWithOwners& program, std::string_view name) {
  return {program.kernel(name), program.owners, program.is_checked};
}

void write_symbol(const ProgramWithOwners& program, std::string_view name, nb::handle value) {
  const Symbol variable = without_gil([&] { return find_symbol(program, name); });
  Arguments arguments(nb::make_tuple(value));
  Operands operands;
  const Argument& converted = arguments.convert(program.device(), variable, operands);
  // From now on every kernel may reach the value's arrays.
  if (arguments.has_arrays()) *program.owners |= arguments.owners();
  wait_for(program.device());
  without_gil([&] { program.write_symbol(name, converted); });
}

}  // namespace

void bind_programs(nb::module_& module) {
  nb::class_<ProgramWithOwners>(module, "Program",
                                "Compiled CUDA C++ on one device, with its variables.")
      .def_prop_ro("device", &Program::device)
      .def_prop_ro("notes", &Program::notes, "The compiler's warnings, and ignored options.")
      .def("is_outdated", &Program::is_outdated, WithoutGil(),
           "Whether a file that it read or looked for has changed since.")
      .def("kernel", &kernel, "name"_a, WithoutGil(),
           "A kernel by its name in C++, such as 'scale<float, 4>'.")
      .def("kernels", &Program::kernels, WithoutGil())
      .def("symbols", &Program::symbols, WithoutGil())
      .def("symbol", &symbol, "name"_a, "dtype"_a = nb::none(),
           "The storage of a __device__ or __constant__ variable.")
      .def("write_symbol", &write_symbol, "name"_a, "value"_a.none(),
           "Sets a variable as a launch sets a parameter, after waiting for the device.");
}

}  // namespace lanewise::python
