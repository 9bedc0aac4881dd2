cmake_minimum_required(VERSION 3.25)

if(NOT CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  include(cmake/subproject.cmake)
  return()
endif()

include(cmake/toolchain.cmake)
project(lanewise VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Compiles CUDA C++ kernels at run time, for NVIDIA GPUs and CPUs")

option(LANEWISE_BUILD_TESTS "Build the tests, examples and benchmarks" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_PCH_INSTANTIATE_TEMPLATES ON)

# The build tree has the installed layout, so the library finds its compiler the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

include(cmake/dependencies.cmake)
include(cmake/pypi.cmake)
include(cmake/precompiled_headers.cmake)
include(cmake/shared.cmake)
include(cmake/compiler.cmake)
include(cmake/bitcode_libraries.cmake)
include(cmake/library.cmake)
add_subdirectory(toolkit)
add_subdirectory(cli)
if(LANEWISE_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(LANEWISE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(benchmarks)
endif()

include(cmake/install.cmake)
