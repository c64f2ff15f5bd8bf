# The stand-ins are built with CUPTI's own headers, which so checks the guard's declarations of them.
find_path(GPUPROBE_CUPTI_INCLUDE cupti.h
  HINTS ${GPUPROBE_CUDA_INCLUDE} ${GPUPROBE_CUDA_INCLUDE}/../extras/CUPTI/include
        ${GPUPROBE_CUDA_INCLUDE}/../../../extras/CUPTI/include)
if(NOT GPUPROBE_CUPTI_INCLUDE)
  gpuprobe_skipped_test(Guard "cupti.h was not found")
  return()
endif()

add_library(stand_in_cupti SHARED stand_in/cupti.cpp)
set_target_properties(stand_in_cupti PROPERTIES OUTPUT_NAME cupti SOVERSION 13)

# The shared stand-in driver, with the few calls that only the guard makes.
add_library(guard_driver SHARED stand_in/driver.cpp $<TARGET_OBJECTS:stand_in_driver>)
set_target_properties(guard_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
target_link_libraries(guard_driver PRIVATE stand_in_cupti)

# The guard knows PyTorch's caching allocator, Triton and NCCL by their libraries' names.
foreach(name c10_cuda triton nccl)
  add_library(stand_in_${name} MODULE stand_in/framework.cpp)
  set_target_properties(stand_in_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(stand_in_${name} PRIVATE stand_in_cupti)
endforeach()

add_library(stand_in_nvml SHARED stand_in/nvml.cpp)
set_target_properties(stand_in_nvml PROPERTIES
  OUTPUT_NAME nvidia-ml SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-in-guard/nvml)

add_executable(scripted stand_in/scripted.cpp)
target_link_libraries(scripted PRIVATE stand_in_cupti guard_driver ${CMAKE_DL_LIBS})

add_dependencies(scripted stand_in_c10_cuda stand_in_triton stand_in_nccl stand_in_nvml)

foreach(target stand_in_cupti guard_driver scripted stand_in_c10_cuda stand_in_triton stand_in_nccl)
  target_link_libraries(${target} PRIVATE gpuprobe_io gpuprobe_cuda_headers)
  target_include_directories(${target} SYSTEM PRIVATE ${GPUPROBE_CUPTI_INCLUDE})
  target_compile_options(${target} PRIVATE -O0)
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-in-guard
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-in-guard)
endforeach()

set(out ${GPUPROBE_TEST_KERNELS}/guard)
gpuprobe_nvcc(${out}/faults.fatbin ../fixtures/h100/faults.cu FLAGS -w -arch=sm_90 -fatbin)
gpuprobe_nvcc(${out}/host_only.fatbin ${PROJECT_SOURCE_DIR}/examples/reports/host_only_call.cu
  FLAGS -w -G -arch=sm_90 -fatbin)
add_custom_target(guard_kernels DEPENDS ${out}/faults.fatbin ${out}/host_only.fatbin)

gpuprobe_test(guard LINK gpuprobe_launcher gpuprobe_run_ledger DEPENDS gpuprobe_programs gpuprobe_guard scripted guard_kernels)
