#pragma once

// The part of cuBLASLt's interface that we call. Its matrices are column-major.

#include <array>
#include <cstdint>

#include "cuda/driver/driver.h"

namespace lanewise::cuda::lt {

using Handle = struct OpaqueHandle*;
using Operation = struct OpaqueOperation*;
using Layout = struct OpaqueLayout*;
using Preference = struct OpaquePreference*;
using Algorithm = std::array<std::uint64_t, 8>;

enum class Status { success = 0, invalid_value = 7, not_supported = 15 };
enum class DataType { float32 = 0, float64 = 1, float16 = 2, int8 = 3, int32 = 10, bfloat16 = 14 };
enum class ComputeType {
  float16 = 64,
  float32 = 68,
  float64 = 70,
  int32 = 72,
  float32_from_float16 = 74,
  float32_from_bfloat16 = 75,
  float32_from_tf32 = 77,
};

enum class OperationAttribute { transpose_a = 3, transpose_b = 4, epilogue = 7, bias = 8 };
enum class LayoutAttribute { batches = 5, batch_stride = 6 };
enum class PreferenceAttribute {
  workspace_bytes = 1,
  reduction_schemes = 3,
  alignment_a = 5,
  alignment_b = 6,
  alignment_c = 7,
  alignment_d = 8,
  implementations = 12,
};
enum class AlgorithmSetting { tile = 1 };
enum class AlgorithmCapability { implementation = 15 };

// The last three are bits.
enum Epilogue : std::uint32_t { plain = 1, relu = 2, bias = 4, gelu = 32 };
inline constexpr std::uint32_t reduce_in_compute_type = 2;
inline constexpr std::uint64_t tensor_core_implementations = 0xfe;

struct Candidate {
  Algorithm algorithm{};
  std::size_t workspace_bytes = 0;
  Status status = Status::success;
  float waves = 0;
  std::array<int, 4> reserved{};
};

struct Library {
  explicit Library(const std::string& path) : library(path) {}

  const SharedLibrary library;

  std::size_t (*version)() = library["cublasLtGetVersion"];
  const char* (*status_name)(Status) = library["cublasLtGetStatusName"];
  Status (*create)(Handle*) = library["cublasLtCreate"];

  Status (*operation_create)(Operation*, ComputeType,
                             DataType factors) = library["cublasLtMatmulDescCreate"];
  Status (*operation_destroy)(Operation) = library["cublasLtMatmulDescDestroy"];
  Status (*operation_set)(Operation, OperationAttribute, const void*,
                          std::size_t) = library["cublasLtMatmulDescSetAttribute"];

  Status (*layout_create)(Layout*, DataType, std::uint64_t rows, std::uint64_t columns,
                          std::int64_t leading_dimension) = library["cublasLtMatrixLayoutCreate"];
  Status (*layout_destroy)(Layout) = library["cublasLtMatrixLayoutDestroy"];
  Status (*layout_set)(Layout, LayoutAttribute, const void*,
                       std::size_t) = library["cublasLtMatrixLayoutSetAttribute"];

  Status (*preference_create)(Preference*) = library["cublasLtMatmulPreferenceCreate"];
  Status (*preference_destroy)(Preference) = library["cublasLtMatmulPreferenceDestroy"];
  Status (*preference_set)(Preference, PreferenceAttribute, const void*,
                           std::size_t) = library["cublasLtMatmulPreferenceSetAttribute"];

  // The layouts are those of A, B, C and the result, D.
  Status (*suggest)(Handle, Operation, Layout, Layout, Layout, Layout, Preference, int most,
                    Candidate*, int* count) = library["cublasLtMatmulAlgoGetHeuristic"];
  Status (*algorithm_check)(Handle, Operation, Layout, Layout, Layout, Layout, const Algorithm*,
                            Candidate*) = library["cublasLtMatmulAlgoCheck"];
  Status (*algorithm_set)(Algorithm*, AlgorithmSetting, const void*,
                          std::size_t) = library["cublasLtMatmulAlgoConfigSetAttribute"];
  Status (*algorithm_get)(const Algorithm*, AlgorithmSetting, void*, std::size_t,
                          std::size_t* written) = library["cublasLtMatmulAlgoConfigGetAttribute"];
  Status (*algorithm_capability)(const Algorithm*, AlgorithmCapability, void*, std::size_t,
                                 std::size_t* written) =
      library["cublasLtMatmulAlgoCapGetAttribute"];

  Status (*multiply)(Handle, Operation, const void* alpha, const void* a, Layout, const void* b,
                     Layout, const void* beta, const void* c, Layout, void* d, Layout,
                     const Algorithm*, void* workspace, std::size_t workspace_bytes,
                     StreamHandle) = library["cublasLtMatmul"];
};

}  // namespace lanewise::cuda::lt
