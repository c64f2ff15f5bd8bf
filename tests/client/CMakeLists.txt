gpuprobe_test(client LINK gpuprobe::gpuprobe gpuprobe_service stand_in_driver DEPENDS gpuprobe_programs c_client)

# Plain C on gpuprobe::offline.
add_executable(c_client c_client.c)
target_link_libraries(c_client PRIVATE gpuprobe::offline stand_in_driver gpuprobe_cuda_headers)
set_target_properties(c_client PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

if(NOT CMAKE_CROSSCOMPILING)
  gpuprobe_pytest(OtherHeadersGetAClearError test_other_headers.py)
endif()
