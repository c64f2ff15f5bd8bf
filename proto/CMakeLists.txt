find_program(GPUPROBE_PROTOC protoc REQUIRED)
find_path(GPUPROBE_PROTOZERO_INCLUDE protozero/pbf_reader.hpp REQUIRED)

gpuprobe_sources(protos *.proto)
set(descriptors ${CMAKE_CURRENT_BINARY_DIR}/descriptors.pb)
add_custom_command(OUTPUT ${descriptors}
  COMMAND ${GPUPROBE_PROTOC} -I ${CMAKE_CURRENT_SOURCE_DIR} --include_imports
          --descriptor_set_out=${descriptors} gpuprobe/v1/service.proto
  DEPENDS ${protos} VERBATIM)
set_source_files_properties(descriptors.cpp PROPERTIES
  OBJECT_DEPENDS ${descriptors} COMPILE_DEFINITIONS GPUPROBE_DESCRIPTORS="${descriptors}")

# Whoever links this also links one of the gRPC targets of cmake/Grpc.cmake.
gpuprobe_library(proto SOURCES *.cpp LINK gpuprobe_core)
target_include_directories(gpuprobe_proto SYSTEM PRIVATE ${GPUPROBE_PROTOZERO_INCLUDE})
