# gpuprobe_grpc_shared is for the client's TCP module: Debian's static Protobuf is not position
# independent. gpuprobe_grpc_static is for the programs, which would otherwise spend most of their
# start loading gRPC's sixty libraries.

find_package(PkgConfig REQUIRED)
pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET grpc++ protobuf)

# Everything comes from this folder, so that two installations of gRPC are never mixed.
list(GET GRPC_LINK_LIBRARIES 0 library)
cmake_path(GET library PARENT_PATH grpc_folder)
find_library(GPUPROBE_GRPC_REFLECTION grpc++_reflection PATHS ${grpc_folder} NO_DEFAULT_PATH REQUIRED)

add_library(gpuprobe_grpc_shared INTERFACE)
target_link_libraries(gpuprobe_grpc_shared INTERFACE ${GPUPROBE_GRPC_REFLECTION} PkgConfig::GRPC)

# Debian 13's RE2 needs parts of Abseil that gRPC's list leaves out.
file(GLOB archives ${grpc_folder}/libabsl_*.a)
foreach(name grpc++_reflection ${GRPC_STATIC_LIBRARIES})
  if(name MATCHES "^(grpc|gpr|upb|absl|protobuf|re2|cares|address_sorting)")
    find_library(GPUPROBE_ARCHIVE_${name} lib${name}.a PATHS ${grpc_folder} NO_DEFAULT_PATH)
    mark_as_advanced(GPUPROBE_ARCHIVE_${name})
    list(APPEND archives ${GPUPROBE_ARCHIVE_${name}})
  endif()
endforeach()
list(REMOVE_DUPLICATES archives)

add_library(gpuprobe_grpc_static INTERFACE)
if(archives MATCHES "NOTFOUND" OR GPUPROBE_SANITIZE)
  target_link_libraries(gpuprobe_grpc_static INTERFACE gpuprobe_grpc_shared)
else()
  list(JOIN archives " " group)
  target_link_libraries(gpuprobe_grpc_static INTERFACE
    "-Wl,--start-group ${group} -Wl,--end-group" ssl crypto z ${CMAKE_DL_LIBS})
endif()

# Makes `target` load gRPC only for a TCP address. `route` leads from its folder to the module's.
function(gpuprobe_load_tcp_module target route)
  set(source ${PROJECT_SOURCE_DIR}/client/tcp/load_module.cpp)
  target_sources(${target} PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES
    COMPILE_DEFINITIONS GPUPROBE_TCP_MODULE="${route}$<TARGET_FILE_NAME:gpuprobe_tcp>")
  target_link_libraries(${target} PRIVATE gpuprobe_connect)
  add_dependencies(${target} gpuprobe_tcp)
endfunction()
