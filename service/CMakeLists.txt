# The methods are the rpcs of service.proto. They are read without protoc, which the offline library
# does not need, and the daemon compiles the same list against the service that protoc generates.
set(definition ${PROJECT_SOURCE_DIR}/proto/gpuprobe/v1/service.proto)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${definition})
file(STRINGS ${definition} rpcs REGEX "^ *rpc ")
list(TRANSFORM rpcs REPLACE "^ *rpc +([A-Za-z0-9]+).*" "METHOD(\\1)")
list(JOIN rpcs " " rpcs)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/proto_methods.hpp
     CONTENT "#pragma once\n#define GPUPROBE_EACH_METHOD(METHOD) ${rpcs}\n")

gpuprobe_library(service SOURCES handlers/*.cpp LINK gpuprobe_io gpuprobe_cuda)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(gpuprobe_service PRIVATE ${sources} store/keys.cpp store/store.cpp store/file_store.cpp)

if(NOT GPUPROBE_OFFLINE_ONLY)
  find_package(SQLite3 REQUIRED)
  file(GLOB migrations CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/schema/*.sql)
  set(rows "")
  foreach(migration ${migrations})
    cmake_path(GET migration STEM name)
    gpuprobe_embed_text(schema_${name} ${migration})
    string(APPEND rows "#include \"schema_${name}.inc\"\n,\n")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/migrations.inc CONTENT "${rows}")
  gpuprobe_library(store SOURCES store/sql/*.cpp LINK gpuprobe_service SQLite::SQLite3)
endif()
