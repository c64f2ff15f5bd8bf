gpuprobe_test(faults LINK gpuprobe::gpuprobe stand_in_driver sqlite3 DEPENDS gpuprobe_programs)
gpuprobe_pytest(ALostReply test_lost_reply.py)
