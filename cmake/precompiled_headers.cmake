# Precompiled headers whose users ccache can share between checkouts.
#
# A precompiled header holds its checkout's path, as does the command that CMake uses it with. So
# the command names the header without a folder, and ccache hashes a fixed ".sum" file in its place
# (CCACHE_PCH_EXTSUM in toolchain.cmake). Through -include, ccache still sees all the text behind it.

if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  set(CMAKE_CXX_COMPILE_OPTIONS_USE_PCH
    -Xclang -include-pch -Xclang <PCH_FILE> -Xclang -include -Xclang cmake_pch.hxx)
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
endif()

function(lanewise_precompile_headers target)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir)
  target_precompile_headers(${target} PRIVATE ${ARGN})
  target_include_directories(${target} PRIVATE ${folder})
  file(WRITE ${folder}/cmake_pch.hxx.pch.sum ${target})
endfunction()
