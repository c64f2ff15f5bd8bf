file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gpuprobe_client OBJECT ${sources})
target_include_directories(gpuprobe_client PUBLIC include)
target_link_libraries(gpuprobe_client PUBLIC gpuprobe_service)
# It defines symbols that have the names of inline functions in the headers.
set_source_files_properties(first_headers.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The two link targets have one API, and differ in how they connect.
function(gpuprobe_client_library target alias)
  add_library(${target} SHARED $<TARGET_OBJECTS:gpuprobe_client>)
  add_library(gpuprobe::${alias} ALIAS ${target})
  target_link_libraries(${target} PRIVATE ${ARGN})
  target_compile_features(${target} INTERFACE cxx_std_17)
  if(GPUPROBE_SANITIZE)
    target_link_options(${target} INTERFACE -fsanitize=${GPUPROBE_SANITIZE})
  endif()
  target_include_directories(${target} INTERFACE
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/core/include>)
  # It is never unloaded, since its threads and fork handlers would outlive it.
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)
  if(NOT GPUPROBE_SANITIZE)
    target_link_options(${target} PRIVATE LINKER:--no-undefined)
  endif()
  if(GPUPROBE_CONDA_PREFIX)
    gpuprobe_link_own_cpp_library(${target})
  endif()
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${alias} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endfunction()

gpuprobe_client_library(gpuprobe_offline offline gpuprobe_service)
target_sources(gpuprobe_offline PRIVATE offline/connect.cpp)
include(offline/Embedded.cmake)

if(NOT GPUPROBE_OFFLINE_ONLY)
  gpuprobe_library(connect SOURCES remote/*.cpp LINK gpuprobe_store gpuprobe_proto nghttp2)

  # For the programs, which also link one of the gRPC targets.
  add_library(gpuprobe_remote OBJECT tcp/grpc_channel.cpp)
  target_link_libraries(gpuprobe_remote PUBLIC gpuprobe_connect)
  target_include_directories(gpuprobe_remote SYSTEM PRIVATE ${GRPC_INCLUDE_DIRS})
  # Without it, the headers of a recent Abseil call a function that its release builds lack.
  target_compile_definitions(gpuprobe_remote PRIVATE NDEBUG)

  # Its name has the version, so a program that outlives an upgrade never loads another's module.
  add_library(gpuprobe_tcp MODULE $<TARGET_OBJECTS:gpuprobe_remote>)
  target_link_libraries(gpuprobe_tcp PRIVATE gpuprobe_io gpuprobe_grpc_shared)
  target_link_options(gpuprobe_tcp PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(gpuprobe_tcp PROPERTIES OUTPUT_NAME gpuprobe_tcp-${PROJECT_VERSION})

  gpuprobe_client_library(gpuprobe gpuprobe)
  gpuprobe_load_tcp_module(gpuprobe "")
endif()

if(GPUPROBE_PROGRAMS AND NOT GPUPROBE_SANITIZE)
  add_subdirectory(python)
endif()
