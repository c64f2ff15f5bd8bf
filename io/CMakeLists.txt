gpuprobe_library(io SOURCES *.cpp LINK gpuprobe_core zstd lz4)
