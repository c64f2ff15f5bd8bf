find_package(GTest REQUIRED)
include(GoogleTest)

set(GPUPROBE_TEST_KERNELS ${PROJECT_BINARY_DIR}/test-kernels)

gpuprobe_library(test_support SOURCES support/*.cpp
  LINK gpuprobe_io gpuprobe_cuda_headers GTest::gmock)
target_compile_definitions(gpuprobe_test_support PRIVATE
  GPUPROBE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" GPUPROBE_BINARY_DIR="${PROJECT_BINARY_DIR}")

# gpuprobe_test(NAME [LINK target...] [DEPENDS target...]) builds this folder's *_test.cpp as
# NAME_test. Tests are not optimised, since they take longer to compile than to run.
function(gpuprobe_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LINK;DEPENDS")
  gpuprobe_sources(sources *_test.cpp)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE gpuprobe_test_support GTest::gtest_main ${arg_LINK})
  target_compile_options(${name}_test PRIVATE -O0)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  if(arg_DEPENDS)
    add_dependencies(${name}_test ${arg_DEPENDS})
  endif()
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
if(CMAKE_CROSSCOMPILING)
  # These build programs with this machine's compiler, or load ours into its Python.
  list(FILTER suites EXCLUDE REGEX "/(bench|gpu|install|manual|python)/CMakeLists.txt$")
endif()
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
