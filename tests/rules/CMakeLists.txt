set(out ${GPUPROBE_TEST_KERNELS}/rules)
gpuprobe_nvcc(${out}/device_calls.fatbin device_calls.cu FLAGS -fatbin -rdc=true -arch=sm_90)
gpuprobe_nvcc(${out}/newer_features.fatbin newer_features.cu FLAGS -fatbin --compress-mode=size
  -gencode=arch=compute_100a,code=sm_100a -gencode=arch=compute_100a,code=compute_100a)
gpuprobe_nvcc(${out}/variables.cubin variables.cu FLAGS -cubin -arch=sm_90)
gpuprobe_nvcc(${out}/variables.unlinked.cubin variables.cu FLAGS -cubin -rdc=true -arch=sm_90)
gpuprobe_nvcc(${out}/variables.ptx variables.cu FLAGS -ptx -arch=sm_90)
add_custom_target(rules_kernels DEPENDS ${out}/device_calls.fatbin ${out}/newer_features.fatbin
  ${out}/variables.cubin ${out}/variables.unlinked.cubin ${out}/variables.ptx)

gpuprobe_test(rules DEPENDS rules_kernels gpuprobe_programs)
