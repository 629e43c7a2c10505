# Goes through the files that CMake wrote for ctest below FOLDER, and runs no test. A trace then shows each declaration.
function(add_test)
endfunction()

function(set_tests_properties)
endfunction()

function(set_directory_properties)
endfunction()

function(subdirs)
  set(parent "${FOLDER}")
  foreach(name IN LISTS ARGV)
    get_filename_component(FOLDER "${name}" ABSOLUTE BASE_DIR "${parent}")
    include("${FOLDER}/CTestTestfile.cmake" OPTIONAL)
  endforeach()
endfunction()

subdirs(.)
