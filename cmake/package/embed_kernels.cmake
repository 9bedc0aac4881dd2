# lanewise_embed_kernels(<target> NAME <name> SOURCES <file>...
#                        [INCLUDE_DIRECTORIES <folder>...] [HEADERS <file>...])
#
# Puts the text of CUDA sources, and of the headers that they include, into a target. Its code then
# includes "<name>.h" and calls <name>::compile(device). HEADERS is for those that a macro names.

cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

function(lanewise_embed_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 embed "" NAME "SOURCES;INCLUDE_DIRECTORIES;HEADERS")
  if(DEFINED embed_UNPARSED_ARGUMENTS OR NOT embed_SOURCES)
    message(FATAL_ERROR "Usage: lanewise_embed_kernels(<target> NAME <name> SOURCES <file>... "
      "[INCLUDE_DIRECTORIES <folder>...] [HEADERS <file>...])")
  endif()
  if(NOT "${embed_NAME}" MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "lanewise_embed_kernels: NAME must be an identifier, not '${embed_NAME}'")
  endif()
  foreach(list SOURCES INCLUDE_DIRECTORIES HEADERS)
    set(${list} "")
    foreach(path IN LISTS embed_${list})
      cmake_path(ABSOLUTE_PATH path NORMALIZE)
      list(APPEND ${list} "${path}")
    endforeach()
  endforeach()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/lanewise_embedded/${target}")
  set(stem "${folder}/${embed_NAME}")
  file(CONFIGURE OUTPUT "${stem}.h" @ONLY CONTENT [[
#pragma once

#include <lanewise/device.h>

namespace @embed_NAME@ {

/// Compiles the embedded sources as one program.
lanewise::Program compile(const lanewise::Device& device, lanewise::CompileOptions options = {});

}  // namespace @embed_NAME@
]])

  # The paths travel in a file, since make and the shell give meanings to some of their characters.
  file(CONFIGURE OUTPUT "${stem}.cmake" @ONLY CONTENT [===[
set(name @embed_NAME@)
set(root [==[@CMAKE_CURRENT_SOURCE_DIR@]==])
set(sources [==[@SOURCES@]==])
set(folders [==[@INCLUDE_DIRECTORIES@]==])
set(headers [==[@HEADERS@]==])
]===])
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/write_embedded.cmake")
  add_custom_command(OUTPUT "${stem}.cpp"
    COMMAND "${CMAKE_COMMAND}" "-Dstem=${stem}" -P "${script}"
    DEPENDS "${script}" "${stem}.cmake"
    DEPFILE "${stem}.d"
    COMMENT "Embedding the kernels of ${embed_NAME}"
    VERBATIM)
  # The command's rule exists only in this folder, and the target may be another folder's.
  add_custom_target(${target}_embed_${embed_NAME} DEPENDS "${stem}.cpp")
  add_dependencies(${target} ${target}_embed_${embed_NAME})
  target_sources(${target} PRIVATE "${stem}.cpp")
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()

cmake_policy(POP)
