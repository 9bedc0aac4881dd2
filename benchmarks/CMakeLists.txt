# Each programs/NAME.cpp becomes lanewise-bench-NAME.
file(GLOB programs CONFIGURE_DEPENDS programs/*.cpp)
foreach(source IN LISTS programs)
  cmake_path(GET source STEM name)
  add_executable(lanewise-bench-${name} ${source})
  target_include_directories(lanewise-bench-${name} PRIVATE ${PROJECT_SOURCE_DIR}/src/library)
  target_link_libraries(lanewise-bench-${name} PRIVATE lanewise lanewise_shared ${CMAKE_DL_LIBS})
endforeach()
