if(NOT GPUPROBE_OFFLINE_ONLY)
  gpuprobe_library(remote SOURCES remote/*.cpp LINK gpuprobe_store gpuprobe_proto)
endif()
