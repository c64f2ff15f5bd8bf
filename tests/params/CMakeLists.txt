add_library(lookup_program OBJECT lookup_program.cpp)
target_link_libraries(lookup_program PUBLIC gpuprobe_cuda_headers PRIVATE gpuprobe::offline)
foreach(library gpuprobe offline)
  add_executable(lookup_${library} $<TARGET_OBJECTS:lookup_program>)
  target_link_libraries(lookup_${library} PRIVATE gpuprobe::${library} stand_in_driver)
  set_target_properties(lookup_${library} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()

gpuprobe_nvcc(${GPUPROBE_TEST_KERNELS}/hvm.cubin ${PROJECT_SOURCE_DIR}/examples/hvm.cu
  FLAGS -arch=sm_90 -cubin -I${PROJECT_SOURCE_DIR}/client/include -I${PROJECT_SOURCE_DIR}/core/include)
add_custom_target(hvm_cubin DEPENDS ${GPUPROBE_TEST_KERNELS}/hvm.cubin)

gpuprobe_test(params DEPENDS gpuprobe_programs lookup_gpuprobe lookup_offline hvm_cubin)
target_compile_definitions(params_test PRIVATE GPUPROBE_NVCC="${GPUPROBE_NVCC}"
  GPUPROBE_CXX="${CMAKE_CXX_COMPILER}")
