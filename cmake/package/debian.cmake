# The package that installed a file, or nothing if dpkg did not.
function(find_debian_package variable file)
  file(REAL_PATH ${file} file)
  # Its database may list /usr/lib as /lib.
  string(REGEX REPLACE "^/usr/" "*/" pattern ${file})
  execute_process(COMMAND dpkg-query --search ${pattern} OUTPUT_VARIABLE owners ERROR_QUIET)
  string(REGEX MATCH "^[^:,]+" package "${owners}")
  set(${variable} "${package}" PARENT_SCOPE)
endfunction()
