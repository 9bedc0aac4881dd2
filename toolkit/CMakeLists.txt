# CUDA's interfaces, in a folder that is laid out like a CUDA toolkit.

set(toolkit ${PROJECT_BINARY_DIR}/lib/lanewise/cuda)
set(lanewise_toolkit ${toolkit} PARENT_SCOPE)

# nvcc is a part of the compiler's process, and bin/nvcc only starts that.
file(GLOB nvcc_sources CONFIGURE_DEPENDS nvcc/*.cpp)
add_library(lanewise_nvcc STATIC ${nvcc_sources})
target_include_directories(lanewise_nvcc PUBLIC .)
target_compile_definitions(lanewise_nvcc PRIVATE LANEWISE_VERSION="${PROJECT_VERSION}")
target_link_libraries(lanewise_nvcc PRIVATE lanewise_compiler_core)
lanewise_precompile_headers(lanewise_nvcc <filesystem> <map> <set> <fmt/format.h>
  <clang/Frontend/CompilerInstance.h> <llvm/ADT/SmallVectorExtras.h> <llvm/IR/IRBuilder.h>
  <llvm/IR/Module.h>)
target_link_libraries(lanewise_compiler PRIVATE lanewise_nvcc)

add_executable(lanewise_launcher launcher/main.cpp)
set_target_properties(lanewise_launcher PROPERTIES
  OUTPUT_NAME nvcc RUNTIME_OUTPUT_DIRECTORY ${toolkit}/bin)

file(COPY launcher/compute-sanitizer DESTINATION ${toolkit}/bin)

# The fronts must find our CUDA headers before any that the system has, but not our C library.
set(links ${CMAKE_CURRENT_BINARY_DIR}/device_headers)
file(MAKE_DIRECTORY ${links})
file(GLOB names CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/device_headers
  ${PROJECT_SOURCE_DIR}/device_headers/cu*.h)
foreach(name IN LISTS names ITEMS lanewise)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/device_headers/${name} ${links}/${name} SYMBOLIC)
endforeach()

# A library has no SONAME, so a program that a linker script leads to it remembers its path. Nothing
# else would find it: builds link with the host compiler, and give no rpath.
function(lanewise_add_front name)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  set(target lanewise_${name})
  add_library(${target} SHARED ${sources})
  target_include_directories(${target} PRIVATE . ${PROJECT_SOURCE_DIR}/src/library)
  target_include_directories(${target} SYSTEM PRIVATE include ${links})
  target_link_libraries(${target} PRIVATE lanewise lanewise_shared)
  target_link_options(${target} PRIVATE -Wl,-z,nodelete,-Bsymbolic-functions)
  set_target_properties(${target} PROPERTIES NO_SONAME ON LIBRARY_OUTPUT_DIRECTORY ${toolkit}/lib64)
  if(NOT name STREQUAL cudart)
    # By its name, and not by its path in the build tree.
    target_link_libraries(${target} PRIVATE -L${toolkit}/lib64 -llanewise_cudart)
    add_dependencies(${target} lanewise_cudart)
  endif()
endfunction()

lanewise_add_front(cudart runtime)
lanewise_add_front(cuda driver nvrtc)
lanewise_add_front(cumath front blas fft rand sparse)
# With a version of our own, NVIDIA's libraries do not take these functions for each other's.
file(CONFIGURE OUTPUT cumath.map CONTENT "LANEWISE { global: cu*; local: *; };\n")
target_link_options(lanewise_cumath PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/cumath.map)
lanewise_precompile_headers(lanewise_cumath <complex> <functional> <fmt/format.h> <raw/stream.h>)

# ducc's FFT chooses its vectors when it is compiled, so the front loads one of these.
foreach(isa sse2 avx2)
  add_library(fft_${isa} MODULE fft/transform/transform.cpp ${ducc_sources})
  target_include_directories(fft_${isa} PRIVATE . fft/transform ${PROJECT_SOURCE_DIR}/src/library)
  target_include_directories(fft_${isa} SYSTEM PRIVATE ${LANEWISE_DUCC}/src)
  target_compile_definitions(fft_${isa} PRIVATE DUCC0_CUSTOM_LOWLEVEL_THREADING)
  target_link_libraries(fft_${isa} PRIVATE lanewise)
  set_target_properties(fft_${isa} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/lanewise)
  add_dependencies(lanewise_cumath fft_${isa})
endforeach()
target_compile_options(fft_avx2 PRIVATE -march=x86-64-v3)

add_library(lanewise_openmp STATIC openmp/entry_points.cpp)
set_target_properties(lanewise_openmp PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${toolkit}/lib64)

# The libraries that builds ask for lead to ours.
function(lanewise_add_scripts fronts)
  foreach(name IN LISTS ARGN)
    file(CONFIGURE OUTPUT ${toolkit}/lib64/lib${name}
      CONTENT "INPUT(AS_NEEDED(${fronts} liblanewise_cudart.so) liblanewise_openmp.a AS_NEEDED(-lgomp))\n")
  endforeach()
endfunction()

lanewise_add_scripts("" cudart.so cudart_static.a nvidia-ml.so)
lanewise_add_scripts(liblanewise_cuda.so cuda.so nvrtc.so nvrtc_static.a)
foreach(name cublas cublasLt cufft curand cusparse)
  lanewise_add_scripts(liblanewise_cumath.so ${name}.so ${name}_static.a)
endforeach()
foreach(name cudadevrt.a culibos.a nvToolsExt.a c10_cuda.a torch_cuda.a)
  file(CONFIGURE OUTPUT ${toolkit}/lib64/lib${name} CONTENT "!<arch>\n")
endforeach()

file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/device_headers/* include/*)
add_custom_command(OUTPUT headers.stamp
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DBUILD=${PROJECT_BINARY_DIR} -DCCCL=${cccl_headers}
    -DCLANG=${llvm_lib_dir}/clang/22/include -DTOOLKIT=${toolkit}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/copy_headers.cmake
  COMMAND ${CMAKE_COMMAND} -E touch headers.stamp
  DEPENDS copy_headers.cmake ${headers}
  COMMENT "Copying the toolkit's headers"
  VERBATIM)
file(GLOB_RECURSE modules CONFIGURE_DEPENDS python/*.py python/*.h python/*.cuh)
add_custom_command(OUTPUT python.stamp
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${toolkit}/python
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/python ${toolkit}/python
  COMMAND ${CMAKE_COMMAND} -E touch python.stamp
  DEPENDS ${modules}
  COMMENT "Copying the toolkit's Python modules"
  VERBATIM)
include(torch/headers.cmake)
add_custom_target(lanewise_toolkit ALL DEPENDS headers.stamp python.stamp)
add_dependencies(lanewise_toolkit lanewise_compiler lanewise_launcher lanewise_cuda lanewise_cumath
  lanewise_openmp)
