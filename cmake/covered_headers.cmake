# The headers of NVIDIA's toolkit that sources include for what our prelude declares. Ours are empty.
set(covered_headers crt/common_functions crt/device_double_functions crt/device_functions
  crt/host_config crt/host_defines crt/math_functions sm_20_atomic_functions sm_20_intrinsics
  sm_30_intrinsics sm_32_atomic_functions sm_32_intrinsics sm_35_atomic_functions sm_35_intrinsics
  sm_60_atomic_functions sm_61_intrinsics surface_functions surface_indirect_functions
  texture_indirect_functions)
