# Fills the toolkit with our headers, CCCL's and Clang's. The last two are as their makers ship them.

file(REMOVE_RECURSE ${TOOLKIT}/include/lanewise)
# Left out: the C and C++ libraries for sources that are compiled at run time.
file(COPY ${SOURCE}/device_headers/ ${SOURCE}/toolkit/include/ DESTINATION ${TOOLKIT}/include
  REGEX "/device_headers/(assert.h|math.h|c[a-z]+|bits|freestanding|host(ed|_libraries)|libc[+]+|[.].*)$"
  EXCLUDE)
file(COPY ${BUILD}/xorwow_jumps.h DESTINATION ${TOOLKIT}/include/lanewise/random)
file(COPY ${CCCL}/cub ${CCCL}/cuda ${CCCL}/nv ${CCCL}/thrust DESTINATION ${TOOLKIT}/include/cccl
  PATTERN *.py* EXCLUDE)
# Left out: those for other processors and languages.
file(COPY ${CLANG}/ DESTINATION ${TOOLKIT}/clang
  REGEX "/include/(__clang|altivec|andes|arm|hexagon|hvx|htm|l[a-z]*sx|larch|msa|opencl|riscv|s390|sifive|ve[cl]|wasm|[a-z_]*wrappers|fuzzer|orc|xray)[^/]*$"
  EXCLUDE)

include(${SOURCE}/cmake/covered_headers.cmake)
foreach(name IN LISTS covered_headers)
  file(CONFIGURE OUTPUT ${TOOLKIT}/include/${name}.h CONTENT "")
endforeach()
