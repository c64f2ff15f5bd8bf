set(GPUPROBE_CUDA_ARCH sm_90 CACHE STRING "What the GPU tests and benchmarks are built for")

# gpuprobe_cuda_program(OUTPUT SOURCE LIBRARY [NVCC path] [FLAGS flag...]) builds a program as a user
# would: nvcc, C++17, the public headers and one of the two link targets.
function(gpuprobe_cuda_program output source library)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "NVCC" "FLAGS")
  gpuprobe_nvcc(${output} ${source} NVCC ${arg_NVCC} DEPENDS ${library} FLAGS
    -std=c++17 -I${PROJECT_SOURCE_DIR}/client/include -I${PROJECT_SOURCE_DIR}/core/include
    -L${PROJECT_BINARY_DIR}/lib -l${library} -Xlinker -rpath,${PROJECT_BINARY_DIR}/lib ${arg_FLAGS})
endfunction()
