# The libraries that the product needs, with one message for all that are missing.

set(missing)
foreach(package cereal CLI11 fmt nlohmann_json PNG Threads tomlplusplus)
  find_package(${package} QUIET)
  if(NOT ${package}_FOUND)
    list(APPEND missing ${package})
  endif()
endforeach()

find_package(Boost CONFIG QUIET COMPONENTS context)
if(NOT Boost_FOUND)
  list(APPEND missing Boost.Context)
endif()

foreach(library clangCodeGen sleef xxhash z zstd)
  string(TOUPPER LANEWISE_${library} variable)
  find_library(${variable} ${library} HINTS ${llvm_lib_dir})
  if(NOT ${variable})
    list(APPEND missing lib${library})
  endif()
endforeach()

if(NOT EXISTS ${llvm_include_dir}/c++/v1/__config)
  list(APPEND missing "the headers of libc++ 22")
endif()

if(missing)
  list(JOIN missing ", " missing)
  lanewise_stop("it cannot find ${missing}")
endif()
