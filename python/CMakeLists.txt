# The Python package. The build leaves an importable copy in python/lanewise of the build tree.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
# nanobind asks for this before it uses the stable ABI. CMake 3.25 lacks it; Linux needs none.
add_library(Python::SABIModule ALIAS Python::Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE original OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(LANEWISE_NANOBIND ${original}/.. CACHE INTERNAL "nanobind's Python package")
# pip puts it in a new folder for each build, which would defeat ccache.
file(COPY ${LANEWISE_NANOBIND}/ DESTINATION nanobind PATTERN *.py EXCLUDE)
find_package(nanobind 3.1 CONFIG REQUIRED
  PATHS ${CMAKE_CURRENT_BINARY_DIR}/nanobind/cmake NO_DEFAULT_PATH)

set(package ${CMAKE_CURRENT_BINARY_DIR}/lanewise)

# From Python 3.12 on, one module serves every later version.
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(lanewise_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN lanewise ${sources})
# The linter checks every exported command, and nanobind's own sources are not ours.
get_target_property(nanobind_library lanewise_python LINK_LIBRARIES)
set_target_properties(${nanobind_library} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(lanewise_python PRIVATE lanewise fmt::fmt)
target_include_directories(lanewise_python PRIVATE ${PROJECT_SOURCE_DIR}/src/shared)
# A launch makes dozens of calls into Python and the runtime.
target_compile_options(lanewise_python PRIVATE -fno-plt)
set_target_properties(lanewise_python PROPERTIES
  OUTPUT_NAME _core
  LIBRARY_OUTPUT_DIRECTORY ${package})
lanewise_precompile_headers(lanewise_python src/binding.h <fmt/format.h>)

file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/lanewise
  lanewise/*.py lanewise/py.typed)
foreach(file IN LISTS files)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/lanewise/${file} ${package}/${file} SYMBOLIC)
endforeach()

# The toolkit is then where a wheel has it.
file(CREATE_LINK ${PROJECT_BINARY_DIR}/lib ${package}/lib SYMBOLIC)

add_custom_command(OUTPUT ${package}/_core.pyi
  COMMAND Python::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/write_stub.py ${package}/_core.pyi
  DEPENDS lanewise_python write_stub.py
  VERBATIM)
add_custom_target(lanewise_python_stub ALL DEPENDS ${package}/_core.pyi)
