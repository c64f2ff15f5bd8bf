gpuprobe_library(arguments SOURCES arguments/*.cpp LINK gpuprobe_core)
# CLI11 compiles faster so. At -O0 the linker would give the whole program its slow std::string.
set_source_files_properties(arguments/parse.cpp PROPERTIES COMPILE_OPTIONS -O1)

gpuprobe_sources(sources *.cpp)
list(FILTER sources EXCLUDE REGEX "/cli/arguments/")
add_executable(gpuprobe_cli ${sources})
set_target_properties(gpuprobe_cli PROPERTIES OUTPUT_NAME gpuprobe)
target_link_libraries(gpuprobe_cli PRIVATE gpuprobe_remote gpuprobe_arguments gpuprobe_grpc_static)

# deploy/reference links every object but this one.
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
