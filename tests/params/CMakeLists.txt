gpuprobe_test(params)
target_compile_definitions(params_test PRIVATE GPUPROBE_NVCC="${GPUPROBE_NVCC}")
