gpuprobe_sources(sources *.cpp)
add_executable(gpuprobe_cli ${sources})
set_target_properties(gpuprobe_cli PROPERTIES OUTPUT_NAME gpuprobe)
target_link_libraries(gpuprobe_cli PRIVATE
  gpuprobe_remote gpuprobe_dry_launcher gpuprobe_tune gpuprobe_arguments gpuprobe_grpc_static)
add_dependencies(gpuprobe_cli gpuprobe_guard)

# deploy/reference links every object but this one.
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
