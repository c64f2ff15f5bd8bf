# One source, built as a program would be before and after an edit.
set(out ${GPUPROBE_TEST_KERNELS}/database)
set(targets -gencode=arch=compute_86,code=sm_86 -gencode=arch=compute_90,code=sm_90)
gpuprobe_nvcc(${out}/first.fatbin blur.cu FLAGS -fatbin ${targets} -DTILE=256 -DBOUNDS=1024)
gpuprobe_nvcc(${out}/second.fatbin blur.cu FLAGS -fatbin ${targets} -DTILE=8192 -DBOUNDS=256)
add_custom_target(database_kernels DEPENDS ${out}/first.fatbin ${out}/second.fatbin)

gpuprobe_test(database LINK gpuprobe_postgres gpuprobe_remote gpuprobe_grpc_static
  DEPENDS gpuprobe_programs database_kernels)
target_sources(database_test PRIVATE ../fleet/servers.cpp)
