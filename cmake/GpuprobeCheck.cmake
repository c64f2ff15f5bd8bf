# gpuprobe_add_check(<target> GPUS <gpu>... [NAME <test>] [DRIVER <version>] [LAUNCHES <file>]
#                    [BASELINE <file>] [IGNORE <code>...] [STRICT])
#
# Adds a test, gpuprobe.<target> by default, that fails if the target's kernels would fail on any of
# the GPUs. It needs no GPU. Set GPUPROBE_EXECUTABLE if gpuprobe is not on the PATH.
function(gpuprobe_add_check target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "STRICT" "NAME;DRIVER;LAUNCHES;BASELINE" "GPUS;IGNORE")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_GPUS)
    message(FATAL_ERROR "usage: gpuprobe_add_check(<target> GPUS <gpu>... [NAME <test>] "
            "[DRIVER <version>] [LAUNCHES <file>] [BASELINE <file>] [IGNORE <code>...] [STRICT])")
  endif()
  if(NOT arg_NAME)
    set(arg_NAME gpuprobe.${target})
  endif()
  # Installed, this file is in <prefix>/lib/cmake/gpuprobe or one folder deeper.
  find_program(GPUPROBE_EXECUTABLE gpuprobe REQUIRED HINTS
    ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../../bin ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../../../bin)

  set(options)
  foreach(gpu IN LISTS arg_GPUS)
    list(APPEND options --gpu ${gpu})
  endforeach()
  foreach(code IN LISTS arg_IGNORE)
    list(APPEND options --ignore ${code})
  endforeach()
  foreach(name DRIVER LAUNCHES BASELINE)
    if(DEFINED arg_${name})
      string(TOLOWER ${name} option)
      list(APPEND options --${option} ${arg_${name}})
    endif()
  endforeach()
  if(arg_STRICT)
    list(APPEND options --strict)
  endif()
  add_test(NAME ${arg_NAME} COMMAND ${GPUPROBE_EXECUTABLE} check $<TARGET_FILE:${target}> ${options}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()
