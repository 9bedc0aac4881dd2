# What the runtime library and the compiler process share.

# Adds every source in the given folders of src/ to a target.
function(lanewise_add_folders target)
  foreach(folder IN LISTS ARGN)
    file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${folder}/*.cpp)
    target_sources(${target} PRIVATE ${sources})
  endforeach()
endfunction()

add_library(lanewise_common STATIC)
lanewise_add_folders(lanewise_common support protocol)
target_include_directories(lanewise_common PUBLIC include src)
target_link_libraries(lanewise_common PUBLIC fmt::fmt cereal::cereal Threads::Threads
  PRIVATE ${LANEWISE_XXHASH})
# The cache's keys hold the build ids of the library and the compiler.
target_link_options(lanewise_common INTERFACE LINKER:--build-id=sha1)
