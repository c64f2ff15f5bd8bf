find_program(GPUPROBE_PROTOC protoc REQUIRED)
find_path(GPUPROBE_PROTOZERO_INCLUDE protozero/pbf_reader.hpp REQUIRED)

gpuprobe_sources(protos *.proto)
set(descriptors ${CMAKE_CURRENT_BINARY_DIR}/descriptors.pb)
set(messages ${PROJECT_BINARY_DIR}/generated/proto_messages.hpp)
add_custom_command(OUTPUT ${descriptors} ${messages}
  COMMAND ${GPUPROBE_PROTOC} -I ${CMAKE_CURRENT_SOURCE_DIR} --include_imports
          --descriptor_set_out=${descriptors} gpuprobe/v1/service.proto
  COMMAND ${CMAKE_COMMAND} -D PROTOC=${GPUPROBE_PROTOC} -D DESCRIPTORS=${descriptors}
          -D OUTPUT=${messages} -P ${CMAKE_CURRENT_SOURCE_DIR}/field_numbers.cmake
  DEPENDS ${protos} field_numbers.cmake VERBATIM)
set_source_files_properties(descriptors.cpp PROPERTIES
  OBJECT_DEPENDS ${descriptors} COMPILE_DEFINITIONS GPUPROBE_DESCRIPTORS="${descriptors}")

# The codec, which needs neither the gRPC nor the Protobuf library.
gpuprobe_library(proto SOURCES *.cpp LINK gpuprobe_core)
target_sources(gpuprobe_proto PRIVATE ${messages})
target_include_directories(gpuprobe_proto SYSTEM PRIVATE ${GPUPROBE_PROTOZERO_INCLUDE})
