#include "buffer.h"
#include "program.h"

namespace lanewise::python {
namespace {

// Its program's owners are not known here, so on the CPU its launches wait.
std::optional<KernelWithOwners> kernel_of(const Operation& operation) {
  if (!operation.kernel) return std::nullopt;
  const bool is_on_cpu = operation.kernel->device().kind() == DeviceKind::cpu;
  return KernelWithOwners{*operation.kernel,
                          std::make_shared<Owners>(is_on_cpu ? owner::host : Owners{})};
}

}  // namespace

void bind_operations(nb::module_& module) {
  bind_record<OperationArgument>(module, "OperationArgument",
                                 "A kernel's parameter, or a variable that it uses.")
      .def_ro("name", &OperationArgument::name)
      .def_ro("value", &OperationArgument::value)
      .def_ro("dimensions", &OperationArgument::dimensions)
      .def_ro("bytes_read", &OperationArgument::bytes_read)
      .def_ro("bytes_written", &OperationArgument::bytes_written)
      .def_ro("pattern", &OperationArgument::pattern)
      .def_prop_ro("buffer", [](const OperationArgument& self) {
        return self.buffer.empty() ? std::nullopt : std::optional(Buffer(self.buffer));
      });
  auto operation =
      bind_record<Operation>(module, "Operation", "A node of a graph, or a step of an executable.");
  bind_enum<Operation::Type>(operation, "Type",
                             {{"launch", Operation::Type::launch},
                              {"copy", Operation::Type::copy},
                              {"fill", Operation::Type::fill},
                              {"matmul", Operation::Type::matmul}});
  operation.def_ro("type", &Operation::type)
      .def_ro("name", &Operation::name)
      .def_prop_ro("kernel", &kernel_of)
      .def_ro("config", &Operation::config)
      .def_ro("arguments", &Operation::arguments)
      .def_ro("kind", &Operation::kind)
      .def_ro("pattern", &Operation::pattern)
      .def_ro("dependencies", &Operation::dependencies)
      .def_ro("originals", &Operation::originals)
      .def_ro("forms", &Operation::forms)
      .def_ro("bytes_saved", &Operation::bytes_saved)
      .def_ro("code", &Operation::code)
      .def_ro("matmul", &Operation::matmul)
      .def_prop_ro("is_fused", &Operation::is_fused)
      .def_prop_ro("input_dimensions", &Operation::input_dimensions)
      .def_prop_ro("output_dimensions", &Operation::output_dimensions);
  bind_record<Refusal>(module, "Refusal", "Why a node is not fused with an earlier one.")
      .def_ro("earlier", &Refusal::earlier)
      .def_ro("later", &Refusal::later)
      .def_ro("reason", &Refusal::reason)
      .def_ro("source_line", &Refusal::source_line);
}

}  // namespace lanewise::python
