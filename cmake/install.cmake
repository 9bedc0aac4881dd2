# What `cmake --install`, CPack and the wheel hold. The components:
#
#   runtime      the library, its compiler, the toolkit and the command
#   development  headers and the CMake package
#   python       the Python package, in a wheel
#   licences     of what is linked in; only for packages
#   bundle       other projects' shared libraries; only for a machine that lacks them

include(CMakePackageConfigHelpers)

set_target_properties(lanewise PROPERTIES
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  INSTALL_RPATH $ORIGIN/lanewise)
set_target_properties(lanewise_compiler PROPERTIES INSTALL_RPATH $ORIGIN)
set_target_properties(lanewise_cli PROPERTIES
  EXPORT_NAME command
  INSTALL_RPATH "$ORIGIN/../lib;$ORIGIN/../lib/lanewise")
set(fronts lanewise_cudart lanewise_cuda lanewise_cumath)
set_target_properties(${fronts} PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/../../..;$ORIGIN/../..")
set_target_properties(fft_sse2 fft_avx2 PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/..")
foreach(target lanewise lanewise_compiler lanewise_cli ${fronts} fft_sse2 fft_avx2)
  set_target_properties(${target} PROPERTIES
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
  # Unlike a RUNPATH, an RPATH also serves what the bundled libraries load.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endforeach()

install(TARGETS lanewise lanewise_cli EXPORT lanewise
  RUNTIME DESTINATION bin COMPONENT runtime
  LIBRARY DESTINATION lib COMPONENT runtime NAMELINK_COMPONENT development
  INCLUDES DESTINATION include)
install(TARGETS lanewise_compiler fft_sse2 fft_avx2 DESTINATION lib/lanewise COMPONENT runtime)
install(FILES ${openblas_library} DESTINATION lib/lanewise COMPONENT runtime)
install(DIRECTORY ${lanewise_toolkit} ${sobol_tables} DESTINATION lib/lanewise USE_SOURCE_PERMISSIONS
  COMPONENT runtime)
install(FILES LICENSE DESTINATION share/doc/lanewise COMPONENT runtime)

set(package ${CMAKE_CURRENT_LIST_DIR}/package)
write_basic_package_version_file(lanewise-config-version.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY include/lanewise DESTINATION include COMPONENT development)
install(EXPORT lanewise NAMESPACE lanewise:: FILE lanewise-targets.cmake
  DESTINATION lib/cmake/lanewise COMPONENT development)
install(FILES ${PROJECT_BINARY_DIR}/lanewise-config-version.cmake ${package}/lanewise-config.cmake
    ${package}/embed_kernels.cmake ${package}/write_embedded.cmake ${package}/mpi.cmake
  DESTINATION lib/cmake/lanewise COMPONENT development)
# For subproject.cmake.
export(EXPORT lanewise NAMESPACE lanewise:: FILE lanewise-targets.cmake)

if(SKBUILD)
  set_target_properties(lanewise_python PROPERTIES INSTALL_RPATH $ORIGIN/lib)
  install(TARGETS lanewise_python DESTINATION . COMPONENT python)
  install(FILES ${PROJECT_BINARY_DIR}/python/lanewise/_core.pyi DESTINATION . COMPONENT python)
endif()

find_library(LANEWISE_ONEDNN dnnl)
configure_file(${package}/third_party.cmake.in third_party.cmake.in @ONLY)
file(GENERATE OUTPUT third_party.cmake INPUT ${PROJECT_BINARY_DIR}/third_party.cmake.in)
foreach(component licences bundle)
  install(CODE "include([[${PROJECT_BINARY_DIR}/third_party.cmake]])\ninstall_${component}()"
    COMPONENT ${component} EXCLUDE_FROM_ALL)
endforeach()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PROJECT_CONFIG_FILE ${package}/cpack_formats.cmake)
set(CPACK_PACKAGE_FILE_NAME lanewise-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The Lanewise developers")
set(CPACK_PACKAGE_DESCRIPTION "The library, its headers and CMake package, and the command.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_LANEWISE_TREE ${PROJECT_BINARY_DIR})
set(CPACK_LANEWISE_ONEDNN ${LANEWISE_ONEDNN})
include(CPack)
