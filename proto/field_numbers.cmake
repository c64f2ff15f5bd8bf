# Run by the build. Writes OUTPUT, which lists each message of the .proto files with the numbers of
# its fields, from the DESCRIPTORS that PROTOC made of them.

execute_process(
  COMMAND ${PROTOC} --decode=google.protobuf.FileDescriptorSet google/protobuf/descriptor.proto
  INPUT_FILE ${DESCRIPTORS} OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)

# The depth of indentation leaves out the entries of maps, which are nested messages.
set(file_pattern "\n  name: \"gpuprobe/v1/([a-z_0-9]+)")
set(message_pattern "\n  message_type {\n    name: \"([^\"]+)")
set(field_pattern "\n    field {\n      name: (\"[^\"]+\")\n      number: ([0-9]+)")
string(REGEX MATCHALL "${file_pattern}|${message_pattern}|${field_pattern}" entries "${text}")

foreach(entry IN LISTS entries)
  if(entry MATCHES "${field_pattern}")
    string(REGEX REPLACE "\\)$" " {${CMAKE_MATCH_1}, ${CMAKE_MATCH_2}},)" messages "${messages}")
  elseif(entry MATCHES "${message_pattern}")
    string(APPEND messages " \\\n  MESSAGE(${CMAKE_MATCH_1},)")
  elseif(entry MATCHES "${file_pattern}" AND NOT CMAKE_MATCH_1 STREQUAL service)
    string(APPEND includes "#include <gpuprobe/types/${CMAKE_MATCH_1}.hpp>\n")
  endif()
endforeach()
file(WRITE ${OUTPUT} "#pragma once\n${includes}#define GPUPROBE_EACH_MESSAGE(MESSAGE)${messages}\n")
