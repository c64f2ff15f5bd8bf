# gpuprobe_embed_params(<target> <file>)
#
# Links the target with the offline library, statically, and builds in <file>, which `gpuprobe export`
# wrote. The program then needs no file, variable or gpuprobe on the machine where it runs. Call it in
# the directory that declares the target, and link no other gpuprobe library to that target.
function(gpuprobe_embed_params target file)
  if(ARGN OR NOT TARGET ${target})
    message(FATAL_ERROR "usage: gpuprobe_embed_params(<target> <file>)")
  endif()
  cmake_path(ABSOLUTE_PATH file)
  # The generated text is valid in each of these languages, and a project may have only one.
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(CXX IN_LIST languages)
    set(extension cpp)
  elseif(C IN_LIST languages)
    set(extension c)
  else()
    set(extension cu)
  endif()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${target}_gpuprobe_params.${extension})
  add_custom_command(OUTPUT ${source} DEPENDS ${file} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    COMMAND ${CMAKE_COMMAND} -D GPUPROBE_EXPORT=${file} -D GPUPROBE_SOURCE=${source}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    VERBATIM)
  target_sources(${target} PRIVATE ${source})
  # Unlike target_link_libraries, this works with both of the forms that the caller may have used.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES gpuprobe::embedded)
  get_target_property(type ${target} TYPE)
  if(type STREQUAL STATIC_LIBRARY)
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES $<LINK_ONLY:gpuprobe::embedded>)
    # Nothing in a static library calls the generated function, so it would be left out.
    target_link_options(${target} INTERFACE $<HOST_LINK:LINKER:--undefined=gpuprobe_embedded_params>)
  endif()
endfunction()

# The build runs this file as a script, to turn the export into source.
if(CMAKE_SCRIPT_MODE_FILE AND GPUPROBE_EXPORT)
  file(STRINGS ${GPUPROBE_EXPORT} mark REGEX "\"gpuprobe_export\"" LIMIT_COUNT 1)
  if(NOT mark)
    message(FATAL_ERROR "${GPUPROBE_EXPORT} is not an export; write it with: gpuprobe export FILE --only NAME")
  endif()
  file(READ ${GPUPROBE_EXPORT} bytes HEX)
  string(REGEX REPLACE ".." "\\\\x\\0" bytes "${bytes}")
  file(WRITE ${GPUPROBE_SOURCE}
    "#ifdef __cplusplus\nextern \"C\"\n#endif\n"
    "__attribute__((visibility(\"hidden\"))) const char* gpuprobe_embedded_params(void) {\n"
    "  return \"${bytes}\";\n}\n")
endif()
