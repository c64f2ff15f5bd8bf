find_package(OpenSSL REQUIRED)

add_subdirectory(${PROJECT_SOURCE_DIR}/web ${PROJECT_BINARY_DIR}/web)

gpuprobe_library(http SOURCES *.cpp LINK gpuprobe_service OpenSSL::SSL)
add_dependencies(gpuprobe_http gpuprobe_web)

set_source_files_properties(assets.cpp PROPERTIES
  COMPILE_DEFINITIONS GPUPROBE_WEB_BUNDLE="${GPUPROBE_WEB_BUNDLE}"
  OBJECT_DEPENDS "${GPUPROBE_WEB_FILES}")
# The time goes to the service and the kernel, and Beast compiles faster so.
target_compile_options(gpuprobe_http PRIVATE -O1)
