gpuprobe_test(rules)
