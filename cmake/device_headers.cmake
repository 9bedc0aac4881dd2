# Embeds the headers that kernels include, and a precompiled prelude, in the compiler.

find_path(LANEWISE_LIBCXX_HEADERS __config REQUIRED NO_DEFAULT_PATH
  PATHS ${llvm_include_dir}/c++/v1)

add_executable(lanewise_embed)
lanewise_add_folders(lanewise_embed compiler/frontend/embed)
target_link_libraries(lanewise_embed PRIVATE lanewise_clang)
include(${CMAKE_CURRENT_LIST_DIR}/covered_headers.cmake)
list(JOIN covered_headers " " covered_headers)
target_compile_definitions(lanewise_embed PRIVATE LANEWISE_COVERED_HEADERS="${covered_headers}")
set_target_properties(lanewise_embed PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

file(GLOB_RECURSE device_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/device_headers/*)
set(embedded_source ${PROJECT_BINARY_DIR}/embedded_files.cpp)
add_custom_command(OUTPUT ${embedded_source} ${embedded_source}.bin ${PROJECT_BINARY_DIR}/xorwow_jumps.h
  COMMAND lanewise_embed ${PROJECT_SOURCE_DIR}/device_headers ${LANEWISE_LIBCXX_HEADERS}
    ${llvm_lib_dir}/clang/22/include ${cccl_headers} ${embedded_source}
  DEPENDS lanewise_embed ${device_headers}
  COMMENT "Embedding the device headers"
  VERBATIM)

add_library(lanewise_device_headers STATIC ${embedded_source})
target_include_directories(lanewise_device_headers PRIVATE ${PROJECT_SOURCE_DIR}/src/compiler)
# ccache would not notice a change in the bytes that the assembler includes.
set_target_properties(lanewise_device_headers PROPERTIES CXX_COMPILER_LAUNCHER "")
