#pragma once

// The parts of DLPack's binary interface that nanobind does not declare.

#include <nanobind/ndarray.h>

#include <cstdint>

namespace lanewise::python::dlpack {

using Tensor = nanobind::dlpack::dltensor;
using Number = nanobind::dlpack::dtype;
using Code = nanobind::dlpack::dtype_code;

constexpr int cpu = nanobind::device::cpu::value;
constexpr int cuda = nanobind::device::cuda::value;
constexpr int cuda_host = nanobind::device::cuda_host::value;
constexpr int cuda_managed = nanobind::device::cuda_managed::value;

constexpr int legacy_stream = 1;

struct Version {
  std::uint32_t major, minor;
};

// What a capsule named "dltensor_versioned" holds. One named "dltensor" starts with the tensor.
struct VersionedTensor {
  static constexpr std::uint64_t read_only = 1;
  static constexpr std::uint64_t is_copy = 2;

  Version version;
  void* manager;
  void (*deleter)(VersionedTensor*);
  std::uint64_t flags;
  Tensor tensor;
};

// The C exchange API: an array type's `__dlpack_c_exchange_api__`. A failure sets a Python error.
struct Exchange {
  Version version;
  const Exchange* older;
  void* allocate;
  void* export_owned;
  void* import_owned;
  int (*describe)(void* array, Tensor* tensor);  // may be null
  int (*current_stream)(int device_type, std::int32_t device, void** stream);
};

}  // namespace lanewise::python::dlpack
