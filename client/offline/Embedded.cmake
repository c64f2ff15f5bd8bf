# gpuprobe::embedded is the offline library as one static archive, for gpuprobe_embed_params.
add_library(gpuprobe_embedded STATIC offline/connect.cpp)
add_library(gpuprobe::embedded ALIAS gpuprobe_embedded)
foreach(part client service io cuda core)
  target_sources(gpuprobe_embedded PRIVATE $<TARGET_OBJECTS:gpuprobe_${part}>)
endforeach()
set_target_properties(gpuprobe_embedded PROPERTIES
  EXPORT_NAME embedded ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_compile_features(gpuprobe_embedded INTERFACE cxx_std_17)
target_include_directories(gpuprobe_embedded INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/core/include>)

# It is compiled with the project's settings, and passes none of them on to a user's program.
foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS)
  set_property(TARGET gpuprobe_embedded APPEND PROPERTY ${property} $<TARGET_PROPERTY:gpuprobe_service,${property}>)
endforeach()

# io/CMakeLists.txt says why supc++ is needed.
target_link_libraries(gpuprobe_embedded INTERFACE stdc++ supc++ m pthread ${CMAKE_DL_LIBS})
target_link_options(gpuprobe_embedded INTERFACE
  $<HOST_LINK:LINKER:--undefined=__gcclibcxx_demangle_callback> $<HOST_LINK:LINKER:--gc-sections>)
if(GPUPROBE_SANITIZE)
  target_link_options(gpuprobe_embedded INTERFACE -fsanitize=${GPUPROBE_SANITIZE})
endif()

# The decompressors go into the archive, so that neither the author nor the user needs them.
set(script "create libgpuprobe_embedded.a\naddlib libgpuprobe_embedded.a\n")
foreach(name zstd lz4)
  find_library(GPUPROBE_STATIC_${name} lib${name}.a)
  if(GPUPROBE_STATIC_${name})
    string(APPEND script "addlib ${GPUPROBE_STATIC_${name}}\n")
  else()
    target_link_libraries(gpuprobe_embedded INTERFACE ${name})
  endif()
endforeach()
file(CONFIGURE OUTPUT embedded.mri CONTENT "${script}save\nend\n")
add_custom_command(TARGET gpuprobe_embedded POST_BUILD
  COMMAND ${CMAKE_AR} -M < ${CMAKE_CURRENT_BINARY_DIR}/embedded.mri
  WORKING_DIRECTORY $<TARGET_FILE_DIR:gpuprobe_embedded>)
