# Each kind of file that nvcc makes, from the sources in kernels/.
set(out ${GPUPROBE_TEST_KERNELS}/binaries)
set(made)
macro(make_binary name source)
  gpuprobe_nvcc(${out}/${name} ${source} FLAGS -w ${ARGN})
  list(APPEND made ${out}/${name})
endmacro()

set(sm_80 -gencode=arch=compute_80,code=sm_80)
make_binary(app.o kernels/app.cu -c ${sm_80} -arch=sm_90 -Xfatbin=-compress-all)
make_binary(other.o kernels/other.cu -c ${sm_80})
make_binary(app.cubin kernels/app.cu -cubin -arch=sm_90)
make_binary(changed.cubin kernels/app.cu -cubin -arch=sm_90 -DSCALE=3.0f)
make_binary(specific.fatbin kernels/app.cu -fatbin -gencode=arch=compute_90a,code=sm_90a)
make_binary(separate.o kernels/app.cu -dc -arch=sm_80)
make_binary(debug.fatbin kernels/host_call.cu -fatbin -G -arch=sm_90)
make_binary(debug.cubin kernels/host_call.cu -cubin -G -arch=sm_90)
make_binary(linked kernels/caller.cu -rdc=true -G -arch=sm_80
            ${CMAKE_CURRENT_SOURCE_DIR}/kernels/host_call.cu)
make_binary(release.ptx kernels/host_call.cu -ptx -arch=sm_90)
make_binary(pointers.ptx kernels/pointers.cu -ptx -arch=sm_90)
make_binary(guarded.fatbin kernels/guarded.cu -fatbin ${sm_80}
            -gencode=arch=compute_75,code=sm_75 -gencode=arch=compute_75,code=compute_75)
make_binary(h100.cubin ../fixtures/h100/kernels.cu -cubin -arch=sm_90)

add_custom_command(OUTPUT ${out}/app ${out}/separate ${out}/libapp.a ${out}/app.whl
  COMMAND ${GPUPROBE_NVCC} -w -arch=sm_80 --no-device-link app.o other.o -o app
  COMMAND ${GPUPROBE_NVCC} -w -arch=sm_80 separate.o -o separate
  COMMAND ${CMAKE_AR} rc libapp.a app.o other.o
  COMMAND ${CMAKE_COMMAND} -E tar cf app.whl --format=zip libapp.a debug.cubin app.o.d
  DEPENDS ${out}/app.o ${out}/other.o ${out}/separate.o ${out}/debug.cubin
  WORKING_DIRECTORY ${out} VERBATIM)
add_custom_target(test_binaries DEPENDS ${made} ${out}/app)

gpuprobe_test(binaries DEPENDS test_binaries gpuprobe_cli gpuprobed)
gpuprobe_pytest(EnvironmentsAreAnsweredByPackage test_environments.py)
