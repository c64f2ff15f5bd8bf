add_library(lookup_program OBJECT lookup_program.cpp)
target_link_libraries(lookup_program PUBLIC gpuprobe_cuda_headers PRIVATE gpuprobe::offline)
foreach(library gpuprobe offline)
  add_executable(lookup_${library} $<TARGET_OBJECTS:lookup_program>)
  target_link_libraries(lookup_${library} PRIVATE gpuprobe::${library} stand_in_driver)
  set_target_properties(lookup_${library} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()

# The same program, with an export built in as the manual shows.
set(shipped ${CMAKE_CURRENT_BINARY_DIR}/shipped)
set(with_own_database ${CMAKE_COMMAND} -E env --unset=GPUPROBE_ADDRESS GPUPROBE_HOME=${shipped} $<TARGET_FILE:gpuprobe_cli>)
add_custom_command(OUTPUT ${shipped}/params.json DEPENDS gpuprobe_cli ${PROJECT_SOURCE_DIR}/examples/hvm.toml
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${shipped}
  COMMAND ${with_own_database} params add ${PROJECT_SOURCE_DIR}/examples/hvm.toml
  COMMAND ${with_own_database} params ban hvm.evaluator L=8192 --gpu sm_90
  COMMAND ${with_own_database} export ${shipped}/params.json --only hvm.evaluator
  VERBATIM)
add_executable(lookup_embedded $<TARGET_OBJECTS:lookup_program>)
target_link_libraries(lookup_embedded PRIVATE stand_in_driver)
gpuprobe_embed_params(lookup_embedded ${shipped}/params.json)
set_target_properties(lookup_embedded PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

gpuprobe_nvcc(${GPUPROBE_TEST_KERNELS}/hvm.cubin ${PROJECT_SOURCE_DIR}/examples/hvm.cu
  FLAGS -arch=sm_90 -cubin -I${PROJECT_SOURCE_DIR}/client/include -I${PROJECT_SOURCE_DIR}/core/include)
add_custom_target(hvm_cubin DEPENDS ${GPUPROBE_TEST_KERNELS}/hvm.cubin)

gpuprobe_test(params DEPENDS gpuprobe_programs lookup_gpuprobe lookup_offline lookup_embedded hvm_cubin)
target_compile_definitions(params_test PRIVATE GPUPROBE_NVCC="${GPUPROBE_NVCC}"
  GPUPROBE_CXX="${CMAKE_CXX_COMPILER}")
