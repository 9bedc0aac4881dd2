# Headers that come before PyTorch's own, and make the CPU an extension's "CUDA" device.

set(folder ${toolkit}/torch)
file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_LIST_DIR} ${CMAKE_CURRENT_LIST_DIR}/*.h)
foreach(name IN LISTS names)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/${name} ${folder}/${name} COPYONLY)
endforeach()

# PyTorch's header is read as it is, and what follows it is read with the CUDA names replaced.
foreach(name torch/all torch/autograd torch/extension torch/library torch/python torch/script
    torch/serialize/tensor torch/torch torch/types ATen/ATen ATen/Operators)
  file(CONFIGURE OUTPUT ${folder}/include/${name}.h CONTENT [[
#pragma GCC system_header
#include <lanewise/torch/enter.h>
#include_next <@name@.h>
#include <lanewise/torch/leave.h>
]] @ONLY)
endforeach()

foreach(name c10/cuda/CUDAException.h c10/cuda/CUDAFunctions.h c10/cuda/CUDAGuard.h
    c10/cuda/CUDAMacros.h c10/cuda/CUDAStream.h ATen/cuda/CUDAContext.h ATen/cuda/CUDAContextLight.h
    ATen/cuda/CUDAUtils.h ATen/cuda/Exceptions.h)
  file(CONFIGURE OUTPUT ${folder}/include/${name} CONTENT "#include <lanewise/torch/context.h>\n")
endforeach()
file(CONFIGURE OUTPUT ${folder}/include/THC/THCAtomics.cuh CONTENT "#include <ATen/cuda/Atomic.cuh>\n")
