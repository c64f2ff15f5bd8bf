# A project of its own, which uses gpuprobe as yours would:
#
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX    with an installed gpuprobe
#   cmake -S examples -B build-examples -DGPUPROBE_GIT=URL            builds gpuprobe::offline
cmake_minimum_required(VERSION 3.22)
project(gpuprobe_examples LANGUAGES CXX)

if(GPUPROBE_GIT)
  include(FetchContent)
  set(GPUPROBE_OFFLINE_ONLY ON)
  FetchContent_Declare(gpuprobe GIT_REPOSITORY ${GPUPROBE_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(gpuprobe)
  set(library gpuprobe::offline)
else()
  find_package(gpuprobe 0.1 REQUIRED)
  set(library gpuprobe::gpuprobe)
endif()

add_executable(will_it_run will_it_run.cpp)
target_link_libraries(will_it_run PRIVATE ${library})

include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "nvcc was not found, so only the example that needs no GPU is built")
  return()
endif()
if(NOT CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 75)
endif()
enable_language(CUDA)
enable_testing()

file(GLOB sources *.cu)
foreach(source ${sources})
  cmake_path(GET source STEM example)
  add_executable(${example} ${source})
  target_link_libraries(${example} PRIVATE ${library})
  # This needs the gpuprobe command, which FetchContent does not build.
  if(NOT GPUPROBE_GIT)
    gpuprobe_add_check(${example} GPUS sm_75+)
  endif()
endforeach()

# The same program as it would be shipped. Its users need no gpuprobe.
add_executable(hvm_shipped hvm.cu)
gpuprobe_embed_params(hvm_shipped hvm_params.json)
