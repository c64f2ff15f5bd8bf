# scripts/fuzz runs each *_fuzzer.cpp here under libFuzzer. The ordinary build only compiles them,
# which keeps them in step with the code and gives clang-tidy their flags.
gpuprobe_sources(fuzzers *_fuzzer.cpp)
add_library(fuzzers OBJECT ${fuzzers})
target_link_libraries(fuzzers PRIVATE gpuprobe_settings)
target_compile_options(fuzzers PRIVATE -O0)
set_source_files_properties(${fuzzers} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
