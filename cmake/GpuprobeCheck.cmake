# Tests that say which GPUs a target fails on. They need no GPU. Set GPUPROBE_EXECUTABLE if gpuprobe
# is not on the PATH.

# gpuprobe_add_check(<target> GPUS <gpu>... [NAME <test>] [DRIVER <version>] [LAUNCHES <file>]
#                    [BASELINE <file>] [IGNORE <code>...] [STRICT])
#
# Adds a test, gpuprobe.<target> by default, that fails if the target's kernels would fail on any of
# the GPUs.
function(gpuprobe_add_check target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "STRICT" "NAME;DRIVER;LAUNCHES;BASELINE" "GPUS;IGNORE")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_GPUS)
    message(FATAL_ERROR "usage: gpuprobe_add_check(<target> GPUS <gpu>... [NAME <test>] "
            "[DRIVER <version>] [LAUNCHES <file>] [BASELINE <file>] [IGNORE <code>...] [STRICT])")
  endif()
  _gpuprobe_test_options(gpuprobe.${target} --gpu)
  add_test(NAME ${arg_NAME} COMMAND ${GPUPROBE_EXECUTABLE} check $<TARGET_FILE:${target}> ${options}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()

# gpuprobe_add_dry_run(<target> GPUS <gpu>... [ARGS <argument>...] [NAME <test>] [DRIVER <version>]
#                      [TIMEOUT <seconds>] [BASELINE <file>] [IGNORE <code>...] [STRICT])
#
# Adds a test, gpuprobe.dry.<target> by default, that runs the program dry as each of the GPUs. It
# also links the program with the shared CUDA runtime, which a dry run needs.
function(gpuprobe_add_dry_run target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "STRICT" "NAME;DRIVER;TIMEOUT;BASELINE" "GPUS;ARGS;IGNORE")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_GPUS)
    message(FATAL_ERROR "usage: gpuprobe_add_dry_run(<target> GPUS <gpu>... [ARGS <argument>...] "
            "[NAME <test>] [DRIVER <version>] [TIMEOUT <seconds>] [BASELINE <file>] "
            "[IGNORE <code>...] [STRICT])")
  endif()
  set_target_properties(${target} PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
  _gpuprobe_test_options(gpuprobe.dry.${target} --as)
  add_test(NAME ${arg_NAME}
           COMMAND ${GPUPROBE_EXECUTABLE} run --dry ${options} -- $<TARGET_FILE:${target}> ${arg_ARGS}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()

# Turns the caller's arguments into `options`, names the test, and finds gpuprobe.
function(_gpuprobe_test_options default_name gpu_option)
  if(NOT arg_NAME)
    set(arg_NAME ${default_name} PARENT_SCOPE)
  endif()
  # Installed, this file is in <prefix>/lib/cmake/gpuprobe or one folder deeper.
  find_program(GPUPROBE_EXECUTABLE gpuprobe REQUIRED HINTS
    ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../../bin ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../../../bin)

  set(options)
  foreach(gpu IN LISTS arg_GPUS)
    list(APPEND options ${gpu_option} ${gpu})
  endforeach()
  foreach(code IN LISTS arg_IGNORE)
    list(APPEND options --ignore ${code})
  endforeach()
  foreach(name DRIVER LAUNCHES TIMEOUT BASELINE)
    if(DEFINED arg_${name})
      string(TOLOWER ${name} option)
      list(APPEND options --${option} ${arg_${name}})
    endif()
  endforeach()
  if(arg_STRICT)
    list(APPEND options --strict)
  endif()
  set(options ${options} PARENT_SCOPE)
endfunction()
