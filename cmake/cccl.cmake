# CCCL, the package of CUB, libcu++ and Thrust, whose headers the compiler embeds. It is taken from
# CMAKE_PREFIX_PATH (a conda environment, or pip's for a build), or else fetched from PyPI.
# Keep environment.yml and pyproject.toml in step with the version.

set(cccl_folder ${PROJECT_BINARY_DIR}/cccl)

function(lanewise_check_cccl is_suitable folder)
  file(STRINGS ${folder}/cuda/std/__cccl/version.h matches REGEX "define CCCL_VERSION 3001004")
  if(NOT matches)
    set(${is_suitable} FALSE PARENT_SCOPE)
  endif()
endfunction()

find_path(LANEWISE_CCCL cuda/std/__cccl/version.h VALIDATOR lanewise_check_cccl
  NO_CMAKE_SYSTEM_PATH NO_SYSTEM_ENVIRONMENT_PATH PATH_SUFFIXES cccl nvidia/cu13/include/cccl
  DOC "The folder that holds the cub, cuda and thrust folders of CCCL 3.1.4")
if(NOT LANEWISE_CCCL)
  find_program(Python_EXECUTABLE python3 REQUIRED)
  execute_process(COMMAND ${Python_EXECUTABLE} -m pip install --quiet --no-deps --upgrade
    --target ${cccl_folder} nvidia-cuda-cccl==13.1.115 RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "pip could not fetch CCCL 3.1.4. Set LANEWISE_CCCL to its headers' folder.")
  endif()
  set_property(CACHE LANEWISE_CCCL PROPERTY VALUE ${cccl_folder}/nvidia/cu13/include/cccl)
endif()
