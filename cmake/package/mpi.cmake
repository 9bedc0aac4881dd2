# lanewise::mpi is only a header, so it takes whichever MPI its user has.

find_package(MPI QUIET COMPONENTS CXX)
if(MPI_CXX_FOUND AND NOT TARGET lanewise::mpi)
  add_library(lanewise::mpi INTERFACE IMPORTED)
  target_link_libraries(lanewise::mpi INTERFACE lanewise::lanewise MPI::MPI_CXX)
endif()
