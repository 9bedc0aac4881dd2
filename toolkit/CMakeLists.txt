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

# It has no SONAME, so a program that a linker script leads to it remembers its path. Nothing else
# would find it: builds link with the host compiler, and give no rpath.
file(GLOB runtime_sources CONFIGURE_DEPENDS runtime/*.cpp)
add_library(lanewise_cudart SHARED ${runtime_sources})
target_include_directories(lanewise_cudart PRIVATE . ${PROJECT_SOURCE_DIR}/src/library)
target_compile_options(lanewise_cudart PRIVATE -idirafter${PROJECT_SOURCE_DIR}/device_headers)
target_link_libraries(lanewise_cudart PRIVATE lanewise lanewise_shared)
target_link_options(lanewise_cudart PRIVATE -Wl,-z,nodelete,-Bsymbolic-functions)
set_target_properties(lanewise_cudart PROPERTIES NO_SONAME ON LIBRARY_OUTPUT_DIRECTORY ${toolkit}/lib64)

add_library(lanewise_openmp STATIC openmp/entry_points.cpp)
set_target_properties(lanewise_openmp PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${toolkit}/lib64)

foreach(name cudart.so cudart_static.a cuda.so nvidia-ml.so)
  file(CONFIGURE OUTPUT ${toolkit}/lib64/lib${name}
    CONTENT "INPUT(AS_NEEDED(liblanewise_cudart.so) liblanewise_openmp.a AS_NEEDED(-lgomp))\n")
endforeach()
foreach(name cudadevrt.a culibos.a nvToolsExt.a)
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
add_custom_target(lanewise_toolkit ALL DEPENDS headers.stamp)
add_dependencies(lanewise_toolkit lanewise_compiler lanewise_launcher lanewise_cudart lanewise_openmp)
