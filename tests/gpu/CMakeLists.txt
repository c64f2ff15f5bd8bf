# Programs built as a user would: nvcc, C++17, the public headers and a link target. They are always
# built, and skip themselves where there is no GPU.
set(GPUPROBE_CUDA_ARCH sm_90 CACHE STRING "What the GPU tests are built for; they need clusters")
find_program(GPUPROBE_NVCC_12 nvcc HINTS ENV GPUPROBE_CUDA_12 PATH_SUFFIXES bin NO_DEFAULT_PATH)
find_path(GPUPROBE_DRIVER_STUBS libcuda.so HINTS ${GPUPROBE_CUDA_INCLUDE}/.. PATH_SUFFIXES lib64/stubs lib/stubs)
if(GPUPROBE_SANITIZE OR NOT GPUPROBE_DRIVER_STUBS)
  return()
endif()

# gpu_test(NAME SOURCE LIBRARY [NVCC path] [FLAGS flag...] [ARGUMENTS argument...])
function(gpu_test name source library)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "NVCC" "FLAGS;ARGUMENTS")
  set(program ${PROJECT_BINARY_DIR}/gpu/${name})
  gpuprobe_nvcc(${program} ${source} NVCC ${arg_NVCC} FLAGS
    -std=c++17 -arch=${GPUPROBE_CUDA_ARCH}
    -I${PROJECT_SOURCE_DIR}/client/include -I${PROJECT_SOURCE_DIR}/core/include
    -L${PROJECT_BINARY_DIR}/lib -l${library} -Xlinker -rpath,${PROJECT_BINARY_DIR}/lib
    -L${GPUPROBE_DRIVER_STUBS} ${arg_FLAGS})
  add_custom_target(gpu_${name} ALL DEPENDS ${program})
  add_dependencies(gpu_${name} ${library} gpuprobe_programs)
  add_test(NAME Gpu.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with_daemon.sh ${PROJECT_BINARY_DIR}/bin ${program} ${arg_ARGUMENTS})
  set_tests_properties(Gpu.${name} PROPERTIES SKIP_RETURN_CODE 77 RESOURCE_LOCK gpu)
endfunction()

set(cubin ${GPUPROBE_TEST_KERNELS}/h100.cubin)
gpu_test(compare_launches compare_launches.cu gpuprobe FLAGS -ccbin ${CMAKE_CXX_COMPILER} -lcuda)
gpu_test(client_lifetimes client_lifetimes.cu gpuprobe FLAGS -ccbin ${CMAKE_CXX_COMPILER} -lcuda ARGUMENTS ${cubin})
if(GPUPROBE_NVCC_12)
  # Its compiler links against an older glibc than the library will find at run time.
  gpu_test(client_lifetimes_12 client_lifetimes.cu gpuprobe_offline NVCC ${GPUPROBE_NVCC_12} ARGUMENTS ${cubin}
    FLAGS -ccbin $ENV{GPUPROBE_CUDA_12}/bin/g++ -Xlinker --allow-shlib-undefined -lcuda)
endif()
