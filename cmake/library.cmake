# The library that users link. It holds no LLVM.

add_library(lanewise SHARED)
add_library(lanewise::lanewise ALIAS lanewise)
lanewise_add_folders(lanewise library)
target_include_directories(lanewise PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  PRIVATE src/library)
target_compile_features(lanewise PUBLIC cxx_std_20)
target_compile_definitions(lanewise PRIVATE LANEWISE_VERSION="${PROJECT_VERSION}")
target_link_libraries(lanewise PRIVATE lanewise_shared nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
add_dependencies(lanewise lanewise_compiler)

# Compiled kernels find their math functions by name among the library's dependencies, and its
# threads and signal handlers cannot be unloaded.
target_link_libraries(lanewise PRIVATE Boost::context
  -Wl,--push-state,--no-as-needed ${LANEWISE_SLEEF} m -Wl,--pop-state)
target_link_options(lanewise PRIVATE -Wl,-z,nodelete)
