#include "binding.h"

namespace lanewise::python {
namespace {

void bind_signatures(nb::module_& module) {
  auto type = bind_record<Type>(module, "Type", "A C++ type as a kernel declares it.");
  bind_enum<Type::Kind>(type, "Kind",
                        {{"none", Type::Kind::none},
                         {"boolean", Type::Kind::boolean},
                         {"signed_integer", Type::Kind::signed_integer},
                         {"unsigned_integer", Type::Kind::unsigned_integer},
                         {"floating", Type::Kind::floating},
                         {"bfloat16", Type::Kind::bfloat16},
                         {"complex", Type::Kind::complex},
                         {"pointer", Type::Kind::pointer},
                         {"array", Type::Kind::array},
                         {"record", Type::Kind::record}});
  type.def_ro("kind", &Type::kind)
      .def_ro("name", &Type::name)
      .def_ro("size", &Type::size)
      .def_ro("alignment", &Type::alignment)
      .def_ro("is_const", &Type::is_const)
      .def_ro("element", &Type::element)
      .def_ro("fields", &Type::fields);
  bind_record<Field>(module, "Field", "A member of a struct, or a kernel's parameter.")
      .def_ro("name", &Field::name)
      .def_ro("type", &Field::type)
      .def_ro("offset", &Field::offset)
      .def_ro("is_written", &Field::is_written)
      .def_ro("bits", &Field::bits)
      .def_ro("first_bit", &Field::first_bit);
  bind_record<Signature>(module, "Signature", "What a kernel is called and what it takes.")
      .def_ro("name", &Signature::name)
      .def_ro("parameters", &Signature::parameters)
      .def_ro("argument_bytes", &Signature::argument_bytes)
      .def_ro("max_threads_per_block", &Signature::max_threads_per_block);
  bind_record<Symbol>(module, "Symbol", "A __device__ or __constant__ variable.")
      .def_ro("name", &Symbol::name)
      .def_ro("type", &Symbol::type)
      .def_ro("in_constant_memory", &Symbol::in_constant_memory);
}

}  // namespace

void bind_options(nb::module_& module) {
  bind_signatures(module);
  bind_enum<Engine>(module, "Engine",
                    {{"automatic", Engine::automatic},
                     {"vector", Engine::vector},
                     {"fibers", Engine::fibers},
                     {"native", Engine::native}});
  bind_enum<Compiler>(module, "Compiler", {{"clang", Compiler::clang}, {"nvrtc", Compiler::nvrtc}});
  bind_enum<OptimizationLevel>(module, "OptimizationLevel",
                               {{"o0", OptimizationLevel::o0},
                                {"o1", OptimizationLevel::o1},
                                {"o2", OptimizationLevel::o2},
                                {"o3", OptimizationLevel::o3},
                                {"size", OptimizationLevel::size}});
  bind_settings<CodeChoices>(module, "CodeChoices", "The choices that shape a kernel's code.")
      .def_rw("vector_bits", &CodeChoices::vector_bits)
      .def_rw("lanes", &CodeChoices::lanes)
      .def_rw("unroll", &CodeChoices::unroll)
      .def_rw("prefetch_distance", &CodeChoices::prefetch_distance)
      .def_rw("speculation", &CodeChoices::speculation)
      .def_rw("wide_access", &CodeChoices::wide_access)
      .def_rw("streaming_stores", &CodeChoices::streaming_stores)
      .def_rw("private_atomics", &CodeChoices::private_atomics)
      .def_rw("loop_reordering", &CodeChoices::loop_reordering)
      .def_rw("coarsening", &CodeChoices::coarsening);
  bind_record<Source>(module, "Source", "CUDA C++ held in memory.")
      .def_rw("path", &Source::path)
      .def_rw("text", &Source::text)
      .def(nb::init<std::string, std::string>(), "path"_a, "text"_a);
  bind_settings<CompileOptions>(module, "CompileOptions", "How to compile a program.")
      .def_rw("flags", &CompileOptions::flags)
      .def_rw("headers", &CompileOptions::headers)
      .def_rw("name_expressions", &CompileOptions::name_expressions)
      .def_rw("directory", &CompileOptions::directory)
      .def_rw("engine", &CompileOptions::engine)
      .def_rw("compiler", &CompileOptions::compiler)
      .def_rw("choices", &CompileOptions::choices)
      .def_rw("optimization", &CompileOptions::optimization)
      .def_rw("check", &CompileOptions::check);
}

}  // namespace lanewise::python
