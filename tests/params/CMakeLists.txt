gpuprobe_test(params DEPENDS gpuprobe_cli gpuprobed)
target_compile_definitions(params_test PRIVATE GPUPROBE_NVCC="${GPUPROBE_NVCC}")
