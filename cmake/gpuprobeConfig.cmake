# Provides gpuprobe::gpuprobe, gpuprobe::offline, gpuprobe_add_check() and gpuprobe_embed_params().

include(${CMAKE_CURRENT_LIST_DIR}/gpuprobeTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/GpuprobeCheck.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/GpuprobeEmbed.cmake)
