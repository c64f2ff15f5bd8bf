find_package(spdlog REQUIRED)
find_package(PostgreSQL REQUIRED)

add_subdirectory(http)

gpuprobe_library(postgres SOURCES sync/postgres.cpp LINK gpuprobe_store PostgreSQL::PostgreSQL)

gpuprobe_sources(sources *.cpp)
list(FILTER sources EXCLUDE REGEX "/server/(http/|sync/postgres)")
add_executable(gpuprobed ${sources})
target_link_libraries(gpuprobed PRIVATE
  gpuprobe_remote gpuprobe_postgres gpuprobe_http gpuprobe_arguments gpuprobe_generated_service spdlog::spdlog)

# deploy/reference links these two objects.
set_source_files_properties(network.cpp settings.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
