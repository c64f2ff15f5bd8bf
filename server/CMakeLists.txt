find_package(spdlog REQUIRED)
find_package(PostgreSQL REQUIRED)

add_subdirectory(http)

gpuprobe_sources(sources *.cpp)
list(FILTER sources EXCLUDE REGEX "/server/http/")
add_executable(gpuprobed ${sources})
target_link_libraries(gpuprobed PRIVATE
  gpuprobe_http gpuprobe_arguments gpuprobe_remote gpuprobe_grpc_static spdlog::spdlog
  PostgreSQL::PostgreSQL)
