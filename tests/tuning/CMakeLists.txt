if(NOT GPUPROBE_NVCC)
  return()
endif()

set(cubins)
foreach(name first fitted_1 fitted_2 fitted_3 held_out shapes_fitted shapes_held_out grids
             grids_held_out)
  list(APPEND cubins ${GPUPROBE_TEST_KERNELS}/model/${name}.cubin)
  gpuprobe_nvcc(${GPUPROBE_TEST_KERNELS}/model/${name}.cubin ../fixtures/model/${name}.cu
                FLAGS -arch=sm_90 -cubin)
endforeach()
foreach(sm 86 120)
  list(APPEND cubins ${GPUPROBE_TEST_KERNELS}/model/first_sm${sm}.cubin)
  gpuprobe_nvcc(${GPUPROBE_TEST_KERNELS}/model/first_sm${sm}.cubin ../fixtures/model/first.cu
                FLAGS -arch=sm_${sm} -cubin)
  list(APPEND cubins ${GPUPROBE_TEST_KERNELS}/model/shapes_sm${sm}.cubin)
  gpuprobe_nvcc(${GPUPROBE_TEST_KERNELS}/model/shapes_sm${sm}.cubin ../fixtures/model/shapes_fitted.cu
                FLAGS -arch=sm_${sm} -cubin)
endforeach()
add_custom_target(model_kernels DEPENDS ${cubins})

# The stand-in driver again, with launches.
add_library(launching_driver SHARED stand_in_launches.cpp $<TARGET_OBJECTS:stand_in_driver>)
target_link_libraries(launching_driver PRIVATE gpuprobe_io gpuprobe_cuda_headers)
target_compile_options(launching_driver PRIVATE -O0)
set_target_properties(launching_driver PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-in-launches)

# It runs on the guard's stand-ins.
add_executable(configured_program configured_program.cpp)
target_link_libraries(configured_program PRIVATE
  gpuprobe::gpuprobe stand_in_cupti guard_driver gpuprobe_cuda_headers ${CMAKE_DL_LIBS})
target_include_directories(configured_program PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(configured_program SYSTEM PRIVATE ${GPUPROBE_CUPTI_INCLUDE})
set_target_properties(configured_program PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-in-guard)

gpuprobe_test(tuning LINK gpuprobe_tune
  DEPENDS model_kernels launching_driver gpuprobe_cli gpuprobe_guard configured_program)
