# The build step of lanewise_embed_kernels: writes STEM.cpp, and STEM.d with the files that it read.

cmake_minimum_required(VERSION 3.21)
include("${stem}.cmake")

# Appends to `headers` what a file includes, in any branch of an #if. A name that is not found is
# left for the compiler: it may be a header of CUDA's, or one that the program passes.
function(add_includes file)
  cmake_path(GET file PARENT_PATH beside)
  file(READ "${file}" text)
  string(REGEX MATCHALL "(#[ \t]*|__has_)include[ \t(]*(\"[^\"\n;]+\"|<[^>\n;]+>)" lines "${text}")
  foreach(line IN LISTS lines)
    string(REGEX MATCH "([\"<])(.*).$" spelling "${line}")
    set(included "${CMAKE_MATCH_2}")
    set(search "${folders}")
    if(CMAKE_MATCH_1 STREQUAL "\"")
      list(PREPEND search "${beside}")
    endif()
    foreach(folder IN LISTS search)
      cmake_path(ABSOLUTE_PATH included BASE_DIRECTORY "${folder}" NORMALIZE OUTPUT_VARIABLE path)
      if(EXISTS "${path}" AND NOT IS_DIRECTORY "${path}")
        if(NOT path IN_LIST headers)
          list(APPEND headers "${path}")
          add_includes("${path}")
        endif()
        break()
      endif()
    endforeach()
  endforeach()
  set(headers "${headers}" PARENT_SCOPE)
endfunction()

# Every byte is escaped, so no text can end the literal.
function(to_string variable hex)
  string(LENGTH "${hex}" digits)
  math(EXPR size "${digits} / 2")
  string(REGEX REPLACE ".." "\\\\x\\0" escaped "${hex}")
  set(${variable} "std::string(\"${escaped}\", ${size})" PARENT_SCOPE)
endfunction()

# The files keep their places relative to each other, below a folder that no disk has.
function(to_embedded_path variable path)
  cmake_path(RELATIVE_PATH path BASE_DIRECTORY "${root}")
  string(HEX "<${name}>/${path}" hex)
  to_string(string "${hex}")
  set(${variable} "${string}" PARENT_SCOPE)
endfunction()

function(to_path_and_text variable file)
  to_embedded_path(path "${file}")
  file(READ "${file}" hex HEX)
  to_string(text "${hex}")
  set(${variable} "${path}, ${text}" PARENT_SCOPE)
endfunction()

foreach(file IN LISTS sources headers)
  add_includes("${file}")
endforeach()

foreach(path IN LISTS sources headers folders)
  cmake_path(IS_PREFIX root "${path}" is_inside)
  while(NOT is_inside)
    cmake_path(GET root PARENT_PATH root)
    cmake_path(IS_PREFIX root "${path}" is_inside)
  endwhile()
endforeach()

set(body "")
foreach(folder IN LISTS folders)
  to_embedded_path(path "${folder}")
  string(APPEND body "  options.flags.push_back(\"-I\" + ${path});\n")
endforeach()
foreach(file IN LISTS headers)
  to_path_and_text(pair "${file}")
  string(APPEND body "  options.headers.emplace(${pair});\n")
endforeach()
foreach(file IN LISTS sources)
  to_path_and_text(pair "${file}")
  string(APPEND body "  sources.push_back({${pair}});\n")
endforeach()

file(WRITE "${stem}.cpp" "// Written by lanewise_embed_kernels.
#include \"${name}.h\"

#pragma GCC diagnostic ignored \"-Woverlength-strings\"

lanewise::Program ${name}::compile(const lanewise::Device& device, lanewise::CompileOptions options) {
  std::vector<lanewise::Source> sources;
${body}  return device.compile_sources(std::move(sources), options);
}
")

set(rule "${stem}.cpp:" ${sources} ${headers})
list(TRANSFORM rule REPLACE "([ #])" "\\\\\\1")
list(TRANSFORM rule REPLACE "[$]" "$$")
list(JOIN rule " " rule)
file(WRITE "${stem}.d" "${rule}\n")
