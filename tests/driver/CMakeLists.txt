# Tests that run programs depend on gpuprobe_programs.
add_library(stand_in_driver SHARED stand_in.cpp stand_in_modules.cpp stand_in_room.cpp)
target_link_libraries(stand_in_driver PRIVATE gpuprobe_io gpuprobe_cuda_headers)
target_compile_definitions(stand_in_driver PRIVATE
  RECORDED_ATTRIBUTES="${PROJECT_SOURCE_DIR}/tests/fixtures/h100/attributes.tsv"
  RUNTIME_HEADER="${GPUPROBE_CUDA_INCLUDE}/driver_types.h")
set_target_properties(stand_in_driver PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-in)
add_custom_command(TARGET stand_in_driver POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink libcuda.so.1 ${PROJECT_BINARY_DIR}/stand-in/libnvidia-ml.so.1)

gpuprobe_nvcc(${GPUPROBE_TEST_KERNELS}/h100.cubin ../fixtures/h100/kernels.cu FLAGS -arch=sm_90 -cubin)
add_custom_command(OUTPUT ${GPUPROBE_TEST_KERNELS}/demands.cubin DEPENDS demands.ptx VERBATIM
  COMMAND ${GPUPROBE_NVCC} -arch=sm_90 -cubin ${CMAKE_CURRENT_SOURCE_DIR}/demands.ptx -o ${GPUPROBE_TEST_KERNELS}/demands.cubin)
add_custom_target(gpuprobe_programs DEPENDS ${GPUPROBE_TEST_KERNELS}/h100.cubin ${GPUPROBE_TEST_KERNELS}/demands.cubin)
add_dependencies(gpuprobe_programs gpuprobe_cli gpuprobed stand_in_driver)
