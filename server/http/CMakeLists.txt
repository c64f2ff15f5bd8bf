gpuprobe_library(http SOURCES *.cpp LINK gpuprobe_service)
