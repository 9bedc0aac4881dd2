# Each .ll file here is a test. Its line "; OPT:" has lanewise-opt's options, and FileCheck compares
# the output with its CHECK lines.

find_program(LANEWISE_FILECHECK FileCheck REQUIRED HINTS ${llvm_bin_dir} ${llvm_bin_dir}/../libexec/llvm)
file(GLOB pass_tests CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.ll)
foreach(file IN LISTS pass_tests)
  cmake_path(GET file STEM name)
  add_test(NAME Passes.${name} COMMAND sh -c [["$0" $(sed -n 's/^; OPT://p' "$2") "$2" | "$1" "$2"]]
    $<TARGET_FILE:lanewise-opt> ${LANEWISE_FILECHECK} ${file})
endforeach()
