gpuprobe_sources(sources *.cpp)
add_executable(gpuprobe_cli ${sources})
set_target_properties(gpuprobe_cli PROPERTIES OUTPUT_NAME gpuprobe)
target_link_libraries(gpuprobe_cli PRIVATE gpuprobe_dry_launcher gpuprobe_tune gpuprobe_arguments)
add_dependencies(gpuprobe_cli gpuprobe_guard)

if(GPUPROBE_CONDA_PREFIX)
  # conda-forge has no static gRPC, so the command loads it only for TCP, as the client library does.
  gpuprobe_load_tcp_module(gpuprobe_cli ../lib/)
  gpuprobe_link_own_cpp_library(gpuprobe_cli)
else()
  target_link_libraries(gpuprobe_cli PRIVATE gpuprobe_remote gpuprobe_grpc_static)
endif()

# deploy/reference links every object but this one.
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
