gpuprobe_library(arguments SOURCES *.cpp LINK gpuprobe_core)
# CLI11 compiles faster so. At -O0 the linker would give the whole program its slow std::string.
set_source_files_properties(parse.cpp PROPERTIES COMPILE_OPTIONS -O1)
