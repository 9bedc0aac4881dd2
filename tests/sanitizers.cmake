# Programs that hold their own copy of the library, built with sanitizers: see docs/internals/testing.md. They
# lie where the library does, so that they find the compiler, which is the ordinary one.

get_target_property(runtime_libraries lanewise LINK_LIBRARIES)

# An object library of the runtime. Whatever links it gets the flags that follow.
function(lanewise_sanitized_runtime name)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL
    $<TARGET_PROPERTY:lanewise,SOURCES> $<TARGET_PROPERTY:lanewise_shared,SOURCES>)
  target_compile_definitions(${name} PRIVATE $<TARGET_PROPERTY:lanewise,COMPILE_DEFINITIONS>)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src/library)
  target_compile_options(${name} PUBLIC -O0 -gline-tables-only ${ARGN})
  target_link_options(${name} PUBLIC ${ARGN})
  target_link_libraries(${name} PUBLIC ${runtime_libraries})
  lanewise_precompile_headers(${name} ${common_headers})
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

function(lanewise_sanitized_program target runtime)
  add_executable(${target} EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(${target} PRIVATE ${runtime})
  add_dependencies(${target} lanewise_compiler)
  string(REPLACE _ - name ${target})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}
    ENABLE_EXPORTS ON
    EXPORT_COMPILE_COMMANDS OFF)
endfunction()

set(common_headers <algorithm> <chrono> <condition_variable> <filesystem> <fstream> <functional> <map>
  <memory> <mutex> <ranges> <set> <thread> <variant> <fmt/format.h> <fmt/ranges.h>)

lanewise_sanitized_runtime(lanewise_race_runtime -fsanitize=thread)
file(GLOB race_sources CONFIGURE_DEPENDS api/threads_test.cpp cache/*.cpp support/*.cpp)
lanewise_sanitized_program(lanewise_race_tests lanewise_race_runtime ${race_sources})
target_include_directories(lanewise_race_tests PRIVATE .)
target_link_libraries(lanewise_race_tests PRIVATE GTest::gmock_main)
lanewise_precompile_headers(lanewise_race_tests ${common_headers} <gmock/gmock.h>)

# Fibers' frames are copied aside, so they must be on the real stack. The check of calls reads the
# bytes before a function, which a kernel lacks.
lanewise_sanitized_runtime(lanewise_sanitized_runtime
  -fsanitize=address,undefined -fno-sanitize=function
  -fno-sanitize-recover=all -fsanitize-address-use-after-return=never -D_GLIBCXX_ASSERTIONS)
# The tests' own code is not under test, so its ordinary objects will do.
lanewise_sanitized_program(lanewise_sanitized_tests lanewise_sanitized_runtime
  $<TARGET_OBJECTS:lanewise_tests>)
target_link_libraries(lanewise_sanitized_tests PRIVATE GTest::gmock_main)
set_target_properties(lanewise_sanitized_tests PROPERTIES LINKER_LANGUAGE CXX)

get_target_property(command_libraries lanewise_cli LINK_LIBRARIES)
list(REMOVE_ITEM command_libraries lanewise)
lanewise_sanitized_program(lanewise_sanitized lanewise_sanitized_runtime
  $<TARGET_PROPERTY:lanewise_cli,SOURCES>)
target_include_directories(lanewise_sanitized PRIVATE ${PROJECT_SOURCE_DIR}/cli)
target_link_libraries(lanewise_sanitized PRIVATE ${command_libraries})
lanewise_precompile_headers(lanewise_sanitized ${common_headers})
