#include "binding.h"

namespace lanewise::python {

void bind_matmul(nb::module_& module) {
  using enum NumberType;
  bind_enum<NumberType>(module, "NumberType",
                        {{"float64", float64},
                         {"float32", float32},
                         {"tf32", tf32},
                         {"float16", float16},
                         {"bfloat16", bfloat16},
                         {"int8", int8},
                         {"int32", int32}});
  bind_enum<Activation>(
      module, "Activation",
      {{"none", Activation::none}, {"relu", Activation::relu}, {"gelu", Activation::gelu}});
  bind_enum<MatrixLayout>(
      module, "MatrixLayout",
      {{"row_major", MatrixLayout::row_major}, {"column_major", MatrixLayout::column_major}});
  bind_settings<MatrixStorage>(module, "MatrixStorage", "How matrices lie in their buffer.")
      .def_rw("transposed", &MatrixStorage::transposed)
      .def_rw("leading_dimension", &MatrixStorage::leading_dimension)
      .def_rw("batch_stride", &MatrixStorage::batch_stride);
  bind_settings<TensorCoreConfig>(module, "TensorCoreConfig", "What tensor cores may round.")
      .def_rw("input", &TensorCoreConfig::input)
      .def_rw("accumulator", &TensorCoreConfig::accumulator)
      .def_rw("tile", &TensorCoreConfig::tile)
      .def_rw("layout", &TensorCoreConfig::layout);
  bind_settings<Matmul>(module, "Matmul", "C = activation(alpha A B + beta C + bias).")
      .def_rw("m", &Matmul::m)
      .def_rw("n", &Matmul::n)
      .def_rw("k", &Matmul::k)
      .def_rw("batches", &Matmul::batches)
      .def_rw("type", &Matmul::type)
      .def_rw("result_type", &Matmul::result_type)
      .def_rw("a", &Matmul::a)
      .def_rw("b", &Matmul::b)
      .def_rw("c", &Matmul::c)
      .def_rw("alpha", &Matmul::alpha)
      .def_rw("beta", &Matmul::beta)
      .def_rw("activation", &Matmul::activation)
      .def_rw("use_tensor_cores", &Matmul::use_tensor_cores)
      .def_rw("config", &Matmul::config);
  bind_record<MatmulPlan>(module, "MatmulPlan", "How a device computes a matrix product.")
      .def_ro("library", &MatmulPlan::library)
      .def_ro("uses_tensor_cores", &MatmulPlan::uses_tensor_cores)
      .def_ro("tile", &MatmulPlan::tile)
      .def_ro("remarks", &MatmulPlan::remarks)
      .def_ro("float_operations", &MatmulPlan::float_operations);
}

}  // namespace lanewise::python
