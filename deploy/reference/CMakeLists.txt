# The options are declared in the programs' own objects, so this links those less their main().
# As an archive, the daemon gives only what its settings need.
add_library(gpuprobe_daemon_parts STATIC "$<FILTER:$<TARGET_OBJECTS:gpuprobed>,EXCLUDE,/main\\.cpp>")
set_target_properties(gpuprobe_daemon_parts PROPERTIES LINKER_LANGUAGE CXX)

add_executable(write_reference write_reference.cpp
  "$<FILTER:$<TARGET_OBJECTS:gpuprobe_cli>,EXCLUDE,/main\\.cpp>")
get_target_property(libraries gpuprobe_cli LINK_LIBRARIES)
target_link_libraries(write_reference PRIVATE gpuprobe_daemon_parts ${libraries})
set_target_properties(write_reference PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(share ${CMAKE_CURRENT_BINARY_DIR}/share)
add_custom_command(OUTPUT ${share}/man/man1/gpuprobe.1
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${share}
  COMMAND write_reference ${share}
  DEPENDS write_reference COMMENT "Writing man pages and completions" VERBATIM)
add_custom_target(gpuprobe_reference ALL DEPENDS ${share}/man/man1/gpuprobe.1)
set(GPUPROBE_REFERENCE ${share} PARENT_SCOPE)
