gpuprobe_test(explain)
