# gpuprobe needs CUDA's headers only: it loads the driver at run time. nvcc builds the examples' and
# tests' kernels.

set(cuda_hints ${CUDAToolkit_ROOT} $ENV{CUDA_HOME} $ENV{CUDA_PATH} /usr/local/cuda)
find_program(GPUPROBE_NVCC nvcc HINTS ${cuda_hints} PATH_SUFFIXES bin)
if(GPUPROBE_NVCC)
  cmake_path(GET GPUPROBE_NVCC PARENT_PATH nvcc_folder)
  list(PREPEND cuda_hints ${nvcc_folder}/..)
endif()
find_path(GPUPROBE_CUDA_INCLUDE cuda.h HINTS ${cuda_hints} REQUIRED NO_CMAKE_FIND_ROOT_PATH
          PATH_SUFFIXES include targets/x86_64-linux/include targets/sbsa-linux/include)

add_library(gpuprobe_cuda_headers INTERFACE)
target_include_directories(gpuprobe_cuda_headers SYSTEM INTERFACE ${GPUPROBE_CUDA_INCLUDE})

# gpuprobe_nvcc(OUTPUT SOURCE [NVCC path] [DEPENDS target...] FLAGS flag...) runs nvcc once.
function(gpuprobe_nvcc output source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "NVCC" "DEPENDS;FLAGS")
  if(NOT arg_NVCC)
    set(arg_NVCC ${GPUPROBE_NVCC})
  endif()
  cmake_path(ABSOLUTE_PATH source)
  cmake_path(GET output PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${output}
    COMMAND ${arg_NVCC} ${source} -o ${output} -MD -MF ${output}.d ${arg_FLAGS}
    DEPENDS ${source} ${arg_DEPENDS} DEPFILE ${output}.d VERBATIM COMMAND_EXPAND_LISTS)
endfunction()
