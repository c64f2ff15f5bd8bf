# Writes generated/NAME.inc, with a row for each match of `pattern` in the toolkit's headers.
function(gpuprobe_rows_from_headers name pattern row)
  set(matches "")
  foreach(header ${ARGN})
    file(READ ${GPUPROBE_CUDA_INCLUDE}/${header} text)
    string(REGEX MATCHALL "${pattern}" found "${text}")
    list(APPEND matches ${found})
  endforeach()
  list(TRANSFORM matches REPLACE "${pattern}" "${row}")
  list(REMOVE_DUPLICATES matches)
  list(JOIN matches "\n" rows)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${name}.inc CONTENT "${rows}\n")
endfunction()

gpuprobe_rows_from_headers(runtime_errors
  "\n +(cudaError[A-Za-z0-9]+|cudaSuccess) *= *([0-9]+)" "{\"\\1\", \\2}," driver_types.h)
gpuprobe_rows_from_headers(driver_errors
  "\n +(CUDA_ERROR_[A-Z0-9_]+|CUDA_SUCCESS) *= *([0-9]+)" "{\"\\1\", \\2}," cuda.h)
file(GLOB graphics_headers RELATIVE ${GPUPROBE_CUDA_INCLUDE}
  ${GPUPROBE_CUDA_INCLUDE}/cuda*GL.h ${GPUPROBE_CUDA_INCLUDE}/cudaVDPAU.h)
# A function is declared, or is what a macro turns its usual name into.
gpuprobe_rows_from_headers(cuda_functions
  "(API |#define cu[A-Za-z0-9]+ +[A-Z_(]*)(cu[A-Za-z0-9_]+)" "\"\\2\"," cuda.h cuda_runtime_api.h
  ${graphics_headers})

# One that is loaded into every process of a dry run, so it is small.
add_library(gpuprobe_dry_audit SHARED loader/audit.cpp loader/exports.cpp loader/facade.cpp)
target_link_libraries(gpuprobe_dry_audit PRIVATE gpuprobe_io)
gpuprobe_injected_library(gpuprobe_dry_audit loader/exports.map)

gpuprobe_sources(sources calls/*.cpp gpu/*.cpp libraries/*.cpp)
add_library(gpuprobe_dry SHARED ${sources} loader/facade.cpp)
target_link_libraries(gpuprobe_dry PRIVATE gpuprobe_run_ledger)
gpuprobe_injected_library(gpuprobe_dry exports.map)

gpuprobe_library(dry_launcher SOURCES launcher/*.cpp LINK gpuprobe_launcher)
add_dependencies(gpuprobe_dry_launcher gpuprobe_dry gpuprobe_dry_audit)
