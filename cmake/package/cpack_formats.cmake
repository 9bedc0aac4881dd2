# CPack reads this once for each format. A .deb names the libraries that it needs, and an archive
# carries them.

set(components runtime development licences)
if(CPACK_GENERATOR STREQUAL DEB)
  include(${CMAKE_CURRENT_LIST_DIR}/debian.cmake)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS g++)  # for lanewise nvcc
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS mpi-default-dev)
  # It is loaded at run time, where dpkg-shlibdeps does not see it.
  if(CPACK_LANEWISE_ONEDNN)
    find_debian_package(CPACK_DEBIAN_PACKAGE_DEPENDS ${CPACK_LANEWISE_ONEDNN})
  endif()
else()
  list(APPEND components bundle)
endif()

set(CPACK_INSTALL_CMAKE_PROJECTS)
foreach(component IN LISTS components)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${CPACK_LANEWISE_TREE} lanewise ${component} /)
endforeach()
