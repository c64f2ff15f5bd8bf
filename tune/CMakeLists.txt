gpuprobe_library(tune SOURCES *.cpp LINK gpuprobe_service gpuprobe_launcher)
