if(GPUPROBE_SANITIZE)
  return()
endif()

set(out ${GPUPROBE_TEST_KERNELS}/dry)
find_library(GPUPROBE_CUDART cudart HINTS ${GPUPROBE_CUDA_INCLUDE}/.. PATH_SUFFIXES lib lib64 REQUIRED)
if(CMAKE_CROSSCOMPILING)
  include(CrossRuntime.cmake)
endif()

set(made)
macro(make_program name source)
  gpuprobe_nvcc(${out}/${name} ${source} ${for_this_processor} ${ARGN} -std=c++17 -w)
  list(APPEND made ${out}/${name})
endmacro()

make_program(cases programs/cases.cu FLAGS -cudart shared -arch=sm_75 -g)
make_program(replay programs/replay.cu FLAGS -cudart shared -arch=sm_90)
make_program(only_sm_80 ../../examples/app.cu FLAGS -cudart shared -gencode=arch=compute_80,code=sm_80)
make_program(separate programs/separate.cu FLAGS -cudart shared -rdc=true -arch=sm_80
             -gencode=arch=compute_75,code=sm_75 --default-stream per-thread)
# It is only read, so it can be for any processor.
gpuprobe_nvcc(${out}/static_runtime ../../examples/app.cu FLAGS -arch=sm_75 -w)
list(APPEND made ${out}/static_runtime)
if(DEFINED ENV{GPUPROBE_CUDA_12} AND NOT CMAKE_CROSSCOMPILING)
  make_program(cases_12 programs/cases.cu NVCC $ENV{GPUPROBE_CUDA_12}/bin/nvcc
               FLAGS -ccbin $ENV{GPUPROBE_CUDA_12}/bin/g++ -cudart shared -arch=sm_61 -g)
endif()

add_library(dry_real_blas SHARED programs/real_blas.cpp)
target_link_options(dry_real_blas PRIVATE LINKER:--default-symver)
set_target_properties(dry_real_blas PROPERTIES OUTPUT_NAME cublas SOVERSION 13 LIBRARY_OUTPUT_DIRECTORY ${out}/blas)
add_executable(uses_blas programs/uses_blas.cpp)
target_link_libraries(uses_blas PRIVATE dry_real_blas gpuprobe_cuda_headers ${GPUPROBE_CUDART})
set_target_properties(uses_blas PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${out})
foreach(target dry_real_blas uses_blas)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
endforeach()

add_executable(dry_smi programs/smi.cpp)
set_target_properties(dry_smi PROPERTIES OUTPUT_NAME nvidia-smi RUNTIME_OUTPUT_DIRECTORY ${out}/driver)

make_program(asks_gpuprobe ../../examples/launch.cu DEPENDS gpuprobe
  FLAGS -cudart shared -arch=sm_75 -I${PROJECT_SOURCE_DIR}/client/include -I${PROJECT_SOURCE_DIR}/core/include
        -L${PROJECT_BINARY_DIR}/lib -lgpuprobe -Xlinker -rpath,${PROJECT_BINARY_DIR}/lib)

add_custom_target(dry_programs ALL DEPENDS ${made} uses_blas dry_smi gpuprobe_programs)

gpuprobe_pytest(DryRunGivesTheCardsAnswers test_answers.py)
gpuprobe_pytest(DryRunIsHonestAboutData test_data.py)
gpuprobe_pytest(DryRunCommand test_command.py)
if(DEFINED ENV{GPUPROBE_TORCH})
  gpuprobe_pytest(DryRunOfPyTorch test_pytorch.py)
  set_property(TEST DryRunOfPyTorch APPEND PROPERTY ENVIRONMENT TORCH_PREFIX=$ENV{GPUPROBE_TORCH})
endif()
