find_program(GPUPROBE_PROTOC protoc REQUIRED)
find_path(GPUPROBE_PROTOZERO_INCLUDE protozero/pbf_reader.hpp REQUIRED)

gpuprobe_sources(protos *.proto)
set(protoc ${GPUPROBE_PROTOC} -I ${CMAKE_CURRENT_SOURCE_DIR} ${protos})
set(generated ${PROJECT_BINARY_DIR}/generated)

# The codec, which needs neither the gRPC nor the Protobuf library.
add_custom_command(OUTPUT ${generated}/proto_messages.hpp
  COMMAND ${protoc} --descriptor_set_out=descriptors.pb
  COMMAND ${CMAKE_COMMAND} -D PROTOC=${GPUPROBE_PROTOC} -D DESCRIPTORS=descriptors.pb
          -D OUTPUT=${generated}/proto_messages.hpp -P ${CMAKE_CURRENT_SOURCE_DIR}/field_numbers.cmake
  DEPENDS ${protos} field_numbers.cmake VERBATIM)
gpuprobe_library(proto SOURCES *.cpp LINK gpuprobe_core)
target_sources(gpuprobe_proto PRIVATE ${generated}/proto_messages.hpp)
target_include_directories(gpuprobe_proto SYSTEM PRIVATE ${GPUPROBE_PROTOZERO_INCLUDE})

# The service that the daemon implements. Its message classes serve only reflection.
if(GPUPROBE_PROGRAMS)
  find_program(GPUPROBE_GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)
  list(TRANSFORM protos REPLACE ".*/(.*)\\.proto$" "gpuprobe/v1/\\1.pb.cc" OUTPUT_VARIABLE sources)
  list(APPEND sources gpuprobe/v1/service.grpc.pb.cc)
  list(TRANSFORM sources REPLACE "cc$" h OUTPUT_VARIABLE headers)
  add_custom_command(OUTPUT ${sources} ${headers}
    COMMAND ${protoc} --cpp_out=. --grpc_out=. --plugin=protoc-gen-grpc=${GPUPROBE_GRPC_CPP_PLUGIN}
    DEPENDS ${protos} VERBATIM)
  add_library(gpuprobe_generated_service OBJECT ${sources})
  target_include_directories(gpuprobe_generated_service SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(gpuprobe_generated_service PUBLIC gpuprobe_settings gpuprobe_grpc_static)
  target_compile_options(gpuprobe_generated_service PRIVATE -O1 -w)
endif()
