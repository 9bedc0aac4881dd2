# Each programs/NAME.cpp becomes lanewise-bench-NAME.
file(GLOB programs CONFIGURE_DEPENDS programs/*.cpp)
foreach(source IN LISTS programs)
  cmake_path(GET source STEM name)
  add_executable(lanewise-bench-${name} ${source})
  target_include_directories(lanewise-bench-${name} PRIVATE ${PROJECT_SOURCE_DIR}/src/library)
  target_link_libraries(lanewise-bench-${name} PRIVATE lanewise lanewise_shared ${CMAKE_DL_LIBS})
endforeach()

add_executable(lanewise-bench-libraries libraries/compare.cpp ${ducc_sources}
  ${LANEWISE_DUCC}/src/ducc0/infra/string_utils.cc)
target_include_directories(lanewise-bench-libraries PRIVATE . ${PROJECT_SOURCE_DIR}/src/library)
target_include_directories(lanewise-bench-libraries SYSTEM PRIVATE ${LANEWISE_DUCC}/src
  ${lanewise_toolkit}/include)
target_compile_options(lanewise-bench-libraries PRIVATE -march=x86-64-v3)
target_link_libraries(lanewise-bench-libraries PRIVATE lanewise lanewise_shared
  -L${lanewise_toolkit}/lib64 -lcublas)
add_dependencies(lanewise-bench-libraries lanewise_toolkit)
