# Provides gpuprobe::gpuprobe, gpuprobe::offline and gpuprobe_add_check().

include(${CMAKE_CURRENT_LIST_DIR}/gpuprobeTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/GpuprobeCheck.cmake)
