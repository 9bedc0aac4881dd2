// Kernels' names and parameter types.

#include "frontend/evaluate.h"

namespace lanewise {
namespace {

using test::throws;
using Kind = Type::Kind;

class Signatures : public test::EvaluatingTest {};
LANEWISE_ON_CPU_AND_GPU(Signatures);

TEST_P(Signatures, DescribeTypesAndOffsets) {
  const Signature signature = kernel(R"(
      #include <cuda_bf16.h>
      enum class Mode : unsigned char { on };
      struct Base { short id; };
      struct Node : Base { float weights[3]; Node* next; };
      __global__ void __launch_bounds__(64)
      k(Mode mode, const half* in, nv_bfloat16 scale, Node node, float4 wide) {})")
                                  .signature();
  EXPECT_EQ(signature.max_threads_per_block, 64);
  EXPECT_EQ(signature.argument_bytes, 64);
  const std::vector<Field>& parameters = signature.parameters;
  ASSERT_EQ(parameters.size(), 5);
  EXPECT_EQ(parameters[0].type.kind, Kind::unsigned_integer);
  EXPECT_EQ(parameters[1].type.element.at(0).kind, Kind::floating);
  EXPECT_TRUE(parameters[1].type.element.at(0).is_const);
  EXPECT_EQ(parameters[2].type.kind, Kind::bfloat16);
  EXPECT_EQ(parameters[3].offset, 24);
  EXPECT_EQ(parameters[4].type.alignment, 16);

  const std::vector<Field>& fields = parameters[3].type.fields;
  ASSERT_EQ(fields.size(), 3);
  EXPECT_EQ(fields[0].name, "id");
  EXPECT_EQ(fields[1].type.kind, Kind::array);
  EXPECT_EQ(fields[2].offset, 16);
  EXPECT_EQ(fields[2].type.element.at(0).kind, Kind::none);
}

constexpr std::string_view kernels = R"(
    namespace ns { template <class T, int n = 2> __global__ void size(int* out) { *out = n * sizeof(T); } }
    namespace { __global__ void hidden(int* out) { *out = 1; } }
    __global__ void pick(float*) {}
    __global__ void pick(int* out) { *out = 2; }
    __device__ void helper(int*) {})";

TEST_P(Signatures, NamesAreWrittenAsInCpp) {
  const Program program = compile(kernels);
  EXPECT_EQ(result_of(program, "hidden"), 1);
  EXPECT_EQ(result_of(program, "ns::size<double>"), 16);
  EXPECT_EQ(result_of(program, "::ns::size< unsigned short, (8 > 2) + 2 >"), 6);
  EXPECT_EQ(result_of(program, "pick(int*)"), 2);
  EXPECT_EQ(program.kernel("ns::size<double>").name(), "ns::size<double, 2>");
}

TEST_P(Signatures, OnlyKernelsCanBeNamed) {
  const auto with = [](const char* name) {
    return [name] { compile(kernels, {.name_expressions = {name}}); };
  };
  EXPECT_THAT(with("helper"), throws<CompileError>("helper"));
  EXPECT_THAT(with("ns::size<Unknown>"), throws<CompileError>("Unknown"));
  for (const char* text : {"hidden); __global__ void extra(", "hidden), other = (hidden",
                           "hidden\n#define X", "hidden // x", "[]{}", ""}) {
    EXPECT_THAT(with(text), throws<CompileError>("is not the name of a kernel"));
  }
}

}  // namespace
}  // namespace lanewise
