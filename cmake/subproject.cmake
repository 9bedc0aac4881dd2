# Lanewise inside another project, by FetchContent or add_subdirectory. It gets a build tree of its
# own, so that neither project sees the other's compiler, flags, build type, targets or tests.

set(tree ${CMAKE_CURRENT_BINARY_DIR}/build)

set(options -DLANEWISE_BUILD_TESTS=OFF -DLANEWISE_BUILD_PYTHON=OFF)
get_cmake_property(variables VARIABLES)
list(FILTER variables INCLUDE REGEX "^LANEWISE_")
foreach(variable IN LISTS variables)
  list(APPEND options "-D${variable}=${${variable}}")
endforeach()
find_program(lanewise_ninja ninja)
if(lanewise_ninja AND NOT EXISTS ${tree}/CMakeCache.txt)
  list(APPEND options -GNinja)
endif()

execute_process(
  COMMAND ${CMAKE_COMMAND} -S ${CMAKE_CURRENT_SOURCE_DIR} -B ${tree} ${options}
    "-DCMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH}" --no-warn-unused-cli
  OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)

include(${tree}/lanewise-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/package/embed_kernels.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/package/mpi.cmake)
foreach(target lanewise::lanewise lanewise::command lanewise::mpi)
  if(TARGET ${target})
    set_target_properties(${target} PROPERTIES IMPORTED_GLOBAL TRUE)
  endif()
endforeach()

get_target_property(library lanewise::lanewise LOCATION)
get_target_property(command lanewise::command LOCATION)
cmake_host_system_information(RESULT jobs QUERY NUMBER_OF_LOGICAL_CORES)
if(DEFINED ENV{CMAKE_BUILD_PARALLEL_LEVEL})
  set(jobs $ENV{CMAKE_BUILD_PARALLEL_LEVEL})
endif()
add_custom_target(lanewise_build
  COMMAND ${CMAKE_COMMAND} --build ${tree} --parallel ${jobs}
  BYPRODUCTS ${library} ${command}
  USES_TERMINAL VERBATIM)
add_dependencies(lanewise::lanewise lanewise_build)
add_dependencies(lanewise::command lanewise_build)

# A program that is installed needs the library and its compiler.
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND [[${CMAKE_COMMAND}]]
  --install [[${tree}]] --component runtime --prefix \"\${CMAKE_INSTALL_PREFIX}\")")
