# What the library and the compiler process share.

# Adds every source in and below the given folders of src/ to a target.
function(lanewise_add_folders target)
  foreach(folder IN LISTS ARGN)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${folder}/*.cpp)
    target_sources(${target} PRIVATE ${sources})
  endforeach()
endfunction()

add_library(lanewise_shared STATIC)
lanewise_add_folders(lanewise_shared shared)
target_include_directories(lanewise_shared PUBLIC include src/shared)
target_link_libraries(lanewise_shared PUBLIC fmt::fmt cereal::cereal Threads::Threads
  PRIVATE Boost::headers ${LANEWISE_XXHASH})
# The cache's keys hold the build ids of the library and the compiler.
target_link_options(lanewise_shared INTERFACE LINKER:--build-id=sha1)
