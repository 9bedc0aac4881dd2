# Chooses the tools, before project(). Every way of building gets the same ones: the build needs
# Clang 22 in any case, and ccache can then share its work among them.

function(lanewise_stop problem)
  file(STRINGS ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/debian-packages.txt packages REGEX "^[^#]")
  list(JOIN packages " \\\n      " packages)
  message(FATAL_ERROR "Lanewise cannot be built from source: ${problem}.
 On Debian 12 or later, or with LLVM's own apt repository on Ubuntu:
    sudo apt install ${packages}
 Elsewhere, with the environment.yml of Lanewise's repository:
    conda env create -f environment.yml && conda activate lanewise
 A built wheel, .deb or tarball needs none of this.")
endfunction()

function(lanewise_llvm_config variable)
  execute_process(COMMAND ${LANEWISE_LLVM_CONFIG} ${ARGN}
    OUTPUT_VARIABLE output OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    lanewise_stop("LLVM 22 is incomplete (${LANEWISE_LLVM_CONFIG} failed: ${status})")
  endif()
  separate_arguments(output UNIX_COMMAND "${output}")
  set(${variable} ${output} PARENT_SCOPE)
endfunction()

function(lanewise_is_llvm_22 result program)
  execute_process(COMMAND ${program} --version OUTPUT_VARIABLE version ERROR_QUIET)
  if(NOT version MATCHES "^22\\.")
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

set(conda_tools)
if(IS_DIRECTORY "$ENV{CONDA_PREFIX}" AND EXISTS "$ENV{CONDA_PREFIX}/bin/clang-22")
  set(conda_tools "$ENV{CONDA_PREFIX}/bin")
  list(APPEND CMAKE_PREFIX_PATH "$ENV{CONDA_PREFIX}")
endif()

find_program(LANEWISE_LLVM_CONFIG NAMES llvm-config-22 llvm-config NAMES_PER_DIR
  HINTS ${conda_tools} VALIDATOR lanewise_is_llvm_22 DOC "The llvm-config of LLVM 22")
set(has_llvm TRUE)
lanewise_is_llvm_22(has_llvm ${LANEWISE_LLVM_CONFIG})
if(NOT has_llvm)
  lanewise_stop("it needs LLVM 22, whose llvm-config is neither on PATH nor in LANEWISE_LLVM_CONFIG")
endif()
lanewise_llvm_config(llvm_bin_dir --bindir)
lanewise_llvm_config(llvm_include_dir --includedir)
lanewise_llvm_config(llvm_lib_dir --libdir)
if(NOT EXISTS ${llvm_bin_dir}/clang++ OR NOT EXISTS ${llvm_bin_dir}/ld.lld)
  lanewise_stop("${llvm_bin_dir} lacks Clang or LLD")
endif()

function(lanewise_choose_compiler language name)
  find_program(CMAKE_${language}_COMPILER ${name}-22 HINTS ${conda_tools})
  find_program(CMAKE_${language}_COMPILER ${name} PATHS ${llvm_bin_dir} NO_DEFAULT_PATH)
endfunction()

lanewise_choose_compiler(C clang)
lanewise_choose_compiler(CXX clang++)
set(CMAKE_BUILD_TYPE Release CACHE STRING "The type of build")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "The flags of a Release build")
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT -fuse-ld=lld)
endforeach()

# With these settings, checkouts in different folders share their results.
find_program(LANEWISE_CCACHE ccache)
if(LANEWISE_CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER env
    CCACHE_BASEDIR=${CMAKE_CURRENT_SOURCE_DIR} CCACHE_NOHASHDIR=1 CCACHE_PCH_EXTSUM=1
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
    ${LANEWISE_CCACHE})
endif()
