# The python3 on the PATH is often not the one that the distribution's packages are for.
if(NOT GPUPROBE_TEST_PYTHON)
  foreach(candidate /usr/bin/python3 python3)
    execute_process(COMMAND ${candidate} -c "import pytest, sys; print(sys.executable, end='')"
                    OUTPUT_VARIABLE found ERROR_QUIET)
    if(found)
      set(GPUPROBE_TEST_PYTHON ${found} CACHE FILEPATH "A Python that has pytest")
      break()
    endif()
  endforeach()
endif()

# Stands in for tests that cannot be built here, so that CTest reports them as skipped and CI fails.
function(gpuprobe_skipped_test name reason)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "SKIPPED ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
endfunction()

# gpuprobe_pytest(NAME FILE...) runs these files of this folder as one test. They use the programs
# as they ship, so a sanitized build leaves them out.
function(gpuprobe_pytest name)
  if(GPUPROBE_SANITIZE)
    return()
  elseif(NOT GPUPROBE_TEST_PYTHON)
    gpuprobe_skipped_test(${name} "pytest was not found")
    return()
  endif()
  add_test(NAME ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND ${GPUPROBE_TEST_PYTHON} -B -m pytest -q -rs --tb=short -p no:cacheprovider -p harness ${ARGN})
  set_tests_properties(${name} PROPERTIES
    TIMEOUT 900 SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in "
    ENVIRONMENT "GPUPROBE_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support")
endfunction()
