# The examples in C++, against this build. Each folder is also a project of its own.
include(${PROJECT_SOURCE_DIR}/cmake/package/embed_kernels.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/package/mpi.cmake)

function(lanewise_example name library)
  add_executable(lanewise-example-${name} ${name}/main.cpp)
  target_link_libraries(lanewise-example-${name} PRIVATE ${library})
  lanewise_embed_kernels(lanewise-example-${name} NAME kernels SOURCES ${name}/${name}.cu)
endfunction()

lanewise_example(saxpy lanewise::lanewise)
if(TARGET lanewise::mpi)
  lanewise_example(heat lanewise::mpi)
endif()
