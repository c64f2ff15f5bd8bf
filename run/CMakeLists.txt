# What a watched process tells `gpuprobe run`, and how both print it.
gpuprobe_library(run_report SOURCES report/*.cpp LINK gpuprobe_io gpuprobe_cuda_headers)
target_compile_definitions(gpuprobe_run_report PRIVATE
  GPUPROBE_CUDA_INCLUDE="${GPUPROBE_CUDA_INCLUDE}"
  PUBLIC GPUPROBE_GUARD_FOLDER="${CMAKE_INSTALL_LIBDIR}")

# What a watched process knows of its modules, launches and memory. It needs no driver.
gpuprobe_library(run_ledger SOURCES ledger/*.cpp LINK gpuprobe_run_report)

gpuprobe_library(launcher SOURCES launcher/*.cpp LINK gpuprobe_run_report gpuprobe_cuda)

add_subdirectory(guard)
