cmake_minimum_required(VERSION 3.25)
project(lanewise VERSION 0.1.0 LANGUAGES C CXX)

option(LANEWISE_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})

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

include(cmake/precompiled_headers.cmake)
include(cmake/common.cmake)
include(cmake/compiler.cmake)
include(cmake/bitcode_libraries.cmake)
include(cmake/runtime.cmake)
add_subdirectory(cli)

if(LANEWISE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()
