# CCCL, the package of CUB, libcu++ and Thrust, whose headers the compiler embeds. They come from the
# project's own wheel, which is under the Apache licence; the toolkit's copy is not.

set(cccl_wheel cuda-cccl==0.3.0)
string(MAKE_C_IDENTIFIER ${cccl_wheel} cccl_folder)
set(cccl_folder ${PROJECT_BINARY_DIR}/${cccl_folder})

set(LANEWISE_CCCL "" CACHE PATH
  "The folder that holds the cub, cuda and thrust folders of ${cccl_wheel}; empty to fetch them")
set(cccl_headers ${cccl_folder}/cuda/cccl/headers/include)
if(LANEWISE_CCCL)
  set(cccl_headers ${LANEWISE_CCCL})
elseif(NOT EXISTS ${cccl_headers})
  find_program(Python_EXECUTABLE python3 REQUIRED)
  # Only its headers are used, so the wheel for any Python will do.
  execute_process(COMMAND ${Python_EXECUTABLE} -m pip install --quiet --no-deps --no-compile
    --only-binary=:all: --python-version 3.12 --target ${cccl_folder} ${cccl_wheel}
    RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "pip could not fetch ${cccl_wheel}. Set LANEWISE_CCCL to its headers' folder.")
  endif()
endif()
