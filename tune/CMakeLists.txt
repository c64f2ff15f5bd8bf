gpuprobe_library(tune SOURCES *.cpp LINK gpuprobe_io gpuprobe_cuda)
