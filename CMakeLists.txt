cmake_minimum_required(VERSION 3.22)
project(gpuprobe VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Checks and chooses CUDA launch parameters for any GPU")

option(GPUPROBE_TESTS "Build the tests and benchmarks" OFF)
set(GPUPROBE_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

include(cmake/Targets.cmake)
include(cmake/Cuda.cmake)

add_subdirectory(core)
add_subdirectory(io)
add_subdirectory(cuda)

if(GPUPROBE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
