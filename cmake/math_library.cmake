# The CPU's math library: bitcode that the compiler process embeds and links into kernels.

file(GLOB math_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/cpu/library/functions/*.cpp)
set(math_dir ${PROJECT_BINARY_DIR}/math)
file(MAKE_DIRECTORY ${math_dir})

foreach(source IN LISTS math_sources)
  cmake_path(GET source STEM name)
  add_custom_command(OUTPUT ${math_dir}/${name}.bc
    COMMAND ${llvm_bin_dir}/clang --target=nvptx64-nvidia-cuda -std=c++20 -Wall -Wextra
      -nostdlibinc -fno-exceptions -fno-convergent-functions -fno-math-errno -fno-ident
      -O2 -ffp-contract=off -fno-vectorize -fno-slp-vectorize
      -MD -MF ${math_dir}/${name}.d -emit-llvm -c ${source} -o ${math_dir}/${name}.bc
    DEPENDS ${source}
    DEPFILE ${math_dir}/${name}.d
    VERBATIM)
  list(APPEND math_parts ${math_dir}/${name}.bc)
endforeach()

set(math_bitcode ${math_dir}/library.bc)
add_custom_command(OUTPUT ${math_bitcode}
  COMMAND ${llvm_bin_dir}/llvm-link ${math_parts} -o ${math_bitcode}
  DEPENDS ${math_parts}
  VERBATIM)

lanewise_add_folders(lanewise_compiler_core cpu/library)
set_source_files_properties(src/cpu/library/library.cpp PROPERTIES
  OBJECT_DEPENDS ${math_bitcode}
  COMPILE_DEFINITIONS LANEWISE_MATH_BITCODE="${math_bitcode}")
