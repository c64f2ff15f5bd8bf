# What a watched process tells `gpuprobe run`, and how both print it.
gpuprobe_library(run_report SOURCES report/*.cpp LINK gpuprobe_io gpuprobe_cuda_headers)
target_compile_definitions(gpuprobe_run_report PRIVATE
  GPUPROBE_CUDA_INCLUDE="${GPUPROBE_CUDA_INCLUDE}"
  PUBLIC GPUPROBE_GUARD_FOLDER="${CMAKE_INSTALL_LIBDIR}")

# What a watched process knows of its modules, launches and memory. It needs no driver.
gpuprobe_library(run_ledger SOURCES ledger/*.cpp LINK gpuprobe_run_report)

gpuprobe_library(launcher SOURCES launcher/*.cpp LINK gpuprobe_run_report gpuprobe_cuda)

# For a library that lives in other people's processes. It brings its own C++ library, exports only
# what `exports` names, and is never unloaded.
function(gpuprobe_injected_library target exports)
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${exports} LINKER:-z,nodelete LINKER:-z,now)
  if(NOT GPUPROBE_SANITIZE)
    target_link_options(${target} PRIVATE LINKER:--no-undefined)
  endif()
  gpuprobe_link_own_cpp_library(${target})
  install(TARGETS ${target} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endfunction()

add_subdirectory(guard)
add_subdirectory(dry)
