gpuprobe_test(http DEPENDS gpuprobe_programs)
