gpuprobe_library(core SOURCES *.cpp)
