# Each programs/NAME.cpp becomes lanewise-bench-NAME.
file(GLOB programs CONFIGURE_DEPENDS programs/*.cpp)
foreach(source IN LISTS programs)
  cmake_path(GET source STEM name)
  add_executable(lanewise-bench-${name} ${source})
  target_link_libraries(lanewise-bench-${name} PRIVATE lanewise lanewise_common ${CMAKE_DL_LIBS})
endforeach()
