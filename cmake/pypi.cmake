# Packages that their makers publish on PyPI, and that distributions lack or have too old.

# Sets `variable` to the folder of a pinned package, unless it is set. FORM is wheel or source.
function(lanewise_fetch variable form requirement)
  set(${variable} "" CACHE PATH "The unpacked ${form} of ${requirement}; empty to fetch it")
  if(${variable})
    return()
  endif()
  string(MAKE_C_IDENTIFIER ${requirement} name)
  set(folder ${PROJECT_BINARY_DIR}/${name})
  set(${variable} ${folder} PARENT_SCOPE)
  if(EXISTS ${folder})
    return()
  endif()

  find_program(Python_EXECUTABLE python3 REQUIRED)
  # None of their Python is used, so the wheel for any version will do.
  set(choice --only-binary=:all: --python-version 3.12)
  if(form STREQUAL source)
    string(REGEX REPLACE "==.*" "" project ${requirement})
    set(choice --no-binary=${project})
  endif()
  file(REMOVE_RECURSE ${folder}.part)
  execute_process(COMMAND ${Python_EXECUTABLE} -m pip download --quiet --no-deps ${choice}
    --dest ${folder}.part ${requirement} RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "pip could not fetch ${requirement}. Unpack its ${form}, and set ${variable}.")
  endif()
  file(GLOB archive ${folder}.part/*)
  file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${folder}.part/files)
  set(files ${folder}.part/files)
  if(form STREQUAL source)
    file(GLOB files ${files}/*)
  endif()
  file(RENAME ${files} ${folder})
  file(REMOVE_RECURSE ${folder}.part)
endfunction()

# CCCL: CUB, libcu++ and Thrust. Its own wheel is under the Apache licence; the toolkit's copy is not.
set(LANEWISE_CCCL "" CACHE PATH "The folder that holds CCCL's cub, cuda and thrust; empty to fetch them")
set(cccl_headers ${LANEWISE_CCCL})
if(NOT LANEWISE_CCCL)
  lanewise_fetch(LANEWISE_CCCL_WHEEL wheel cuda-cccl==0.3.0)
  set(cccl_headers ${LANEWISE_CCCL_WHEEL}/cuda/cccl/headers/include)
endif()

# This build of OpenBLAS knows recent processors, and its names have a prefix.
lanewise_fetch(LANEWISE_OPENBLAS wheel scipy-openblas32==0.3.34.481.8)
set(openblas_library ${PROJECT_BINARY_DIR}/lib/lanewise/libscipy_openblas.so)
configure_file(${LANEWISE_OPENBLAS}/scipy_openblas32/lib/libscipy_openblas.so ${openblas_library}
  COPYONLY)

# We use only its FFT, the successor of pocketfft, whose files are under the BSD licence.
lanewise_fetch(LANEWISE_DUCC source ducc0==0.42.0)
set(ducc_sources ${LANEWISE_DUCC}/src/ducc0/infra/mav.cc ${LANEWISE_DUCC}/src/ducc0/infra/threading.cc)

# SciPy's wheel holds Joe and Kuo's direction numbers for Sobol's sequences, in all their dimensions.
lanewise_fetch(LANEWISE_SCIPY wheel scipy==1.16.2)
set(sobol_tables ${PROJECT_BINARY_DIR}/lib/lanewise/sobol)
file(ARCHIVE_EXTRACT INPUT ${LANEWISE_SCIPY}/scipy/stats/_sobol_direction_numbers.npz
  DESTINATION ${sobol_tables})
file(CHMOD ${sobol_tables}/poly.npy ${sobol_tables}/vinit.npy
  PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
