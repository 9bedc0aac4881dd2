# Bitcode that the compiler process embeds and links into kernels.

# Compiles src/device/DEVICE with the flags that follow.
function(lanewise_bitcode_library device user)
  set(output ${PROJECT_BINARY_DIR}/bitcode/${device})
  file(GLOB sources CONFIGURE_DEPENDS src/device/${device}/*.cpp)
  file(MAKE_DIRECTORY ${output})

  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_custom_command(OUTPUT ${output}/${name}.bc
      COMMAND ${llvm_bin_dir}/clang --target=nvptx64-nvidia-cuda -std=c++20 -Wall -Wextra
        -nostdlibinc -fno-exceptions -fno-ident -O2 -fno-vectorize -fno-slp-vectorize ${ARGN}
        -I${PROJECT_SOURCE_DIR}/src/shared -MD -MF ${output}/${name}.d -emit-llvm -c ${source} -o ${output}/${name}.bc
      DEPENDS ${source}
      DEPFILE ${output}/${name}.d
      VERBATIM)
    list(APPEND parts ${output}/${name}.bc)
  endforeach()

  add_custom_command(OUTPUT ${output}/library.bc
    COMMAND ${llvm_bin_dir}/llvm-link ${parts} -o ${output}/library.bc
    DEPENDS ${parts}
    VERBATIM)

  set_source_files_properties(src/compiler/${device}/lower/${user} PROPERTIES
    OBJECT_DEPENDS ${output}/library.bc
    COMPILE_DEFINITIONS LANEWISE_BITCODE="${output}/library.bc")
endfunction()

# The CPU's math functions.
lanewise_bitcode_library(cpu link_library.cpp
  -fno-convergent-functions -fno-math-errno -ffp-contract=off)
# The GPU's nested launches.
lanewise_bitcode_library(cuda nest.cpp -march=sm_70 -Xclang=-target-feature -Xclang=+ptx63
  -fno-strict-aliasing -Wno-missing-field-initializers)
