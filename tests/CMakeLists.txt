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

include(passes/filecheck.cmake)
include(sanitizers.cmake)

# ranks/test_mpi.py starts this with mpirun.
include(${PROJECT_SOURCE_DIR}/cmake/package/mpi.cmake)
if(TARGET lanewise::mpi)
  add_executable(lanewise-mpi-tests ranks/mpi/mpi_test.cpp)
  target_link_libraries(lanewise-mpi-tests PRIVATE lanewise::mpi GTest::gmock)
  target_compile_options(lanewise-mpi-tests PRIVATE -O0)
endif()
