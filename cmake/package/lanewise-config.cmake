# find_package(lanewise) gives lanewise::lanewise, lanewise::command and lanewise_embed_kernels().
# The component `mpi` adds lanewise::mpi.

include("${CMAKE_CURRENT_LIST_DIR}/lanewise-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/embed_kernels.cmake")

foreach(_lanewise_component IN LISTS lanewise_FIND_COMPONENTS)
  if(_lanewise_component STREQUAL "mpi")
    include("${CMAKE_CURRENT_LIST_DIR}/mpi.cmake")
    set(lanewise_mpi_FOUND ${MPI_CXX_FOUND})
  endif()
  if(lanewise_FIND_REQUIRED_${_lanewise_component} AND NOT lanewise_${_lanewise_component}_FOUND)
    set(lanewise_FOUND FALSE)
    set(lanewise_NOT_FOUND_MESSAGE "The component ${_lanewise_component} is not available. \
The only one is mpi, which needs an MPI, such as Debian's libopenmpi-dev.")
  endif()
endforeach()
