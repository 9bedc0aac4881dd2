find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB test_sources CONFIGURE_DEPENDS */*.cpp)
add_executable(lanewise_tests ${test_sources})
target_include_directories(lanewise_tests PRIVATE .)
target_link_libraries(lanewise_tests PRIVATE lanewise::lanewise fmt::fmt GTest::gmock_main)
# The time goes into the kernels under test; optimising the tests would only slow the build.
target_compile_options(lanewise_tests PRIVATE -O0)
lanewise_precompile_headers(lanewise_tests
  <algorithm> <bit> <cmath> <numeric> <random> <thread> <vector> <fmt/format.h>
  <gmock/gmock.h> <gtest/gtest.h> <lanewise/lanewise.h>)
set_target_properties(lanewise_tests PROPERTIES OUTPUT_NAME lanewise-tests)

gtest_discover_tests(lanewise_tests
  DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 120)

# The cache's tests and their own copy of the library, under ThreadSanitizer: see `./dev races`.
# It lies where the library does, so that it finds the compiler.
file(GLOB race_test_sources CONFIGURE_DEPENDS cache/*.cpp support/*.cpp)
add_executable(lanewise_race_tests EXCLUDE_FROM_ALL ${race_test_sources}
  $<TARGET_PROPERTY:lanewise,SOURCES> $<TARGET_PROPERTY:lanewise_common,SOURCES>)
target_include_directories(lanewise_race_tests PRIVATE .)
target_compile_definitions(lanewise_race_tests PRIVATE $<TARGET_PROPERTY:lanewise,COMPILE_DEFINITIONS>)
target_compile_options(lanewise_race_tests PRIVATE -O0 -gline-tables-only -fsanitize=thread)
target_link_options(lanewise_race_tests PRIVATE -fsanitize=thread)
get_target_property(runtime_libraries lanewise LINK_LIBRARIES)
target_link_libraries(lanewise_race_tests PRIVATE ${runtime_libraries} GTest::gmock_main)
add_dependencies(lanewise_race_tests lanewise_compiler)
set_target_properties(lanewise_race_tests PROPERTIES
  OUTPUT_NAME lanewise-race-tests
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}
  EXPORT_COMPILE_COMMANDS OFF)

# ranks/test_mpi.py starts this with mpirun.
include(${PROJECT_SOURCE_DIR}/cmake/package/mpi.cmake)
if(TARGET lanewise::mpi)
  add_executable(lanewise-mpi-tests ranks/mpi/mpi_test.cpp)
  target_link_libraries(lanewise-mpi-tests PRIVATE lanewise::mpi GTest::gmock)
  target_compile_options(lanewise-mpi-tests PRIVATE -O0)
endif()
