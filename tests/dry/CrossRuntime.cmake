# This toolkit has no runtime for the other processor. A dry run never calls the real one, so the
# programs link against a library that has the same names and no code.
set(folder ${out}/runtime)
execute_process(COMMAND nm --dynamic --defined-only ${GPUPROBE_CUDART} OUTPUT_VARIABLE symbols)
string(REGEX MATCHALL " T [A-Za-z0-9_]+" functions "${symbols}")
list(TRANSFORM functions REPLACE " T (.*)" "void \\1() {}")
list(JOIN functions "\n" functions)
file(CONFIGURE OUTPUT ${folder}/names.c CONTENT "${functions}\n")
string(REGEX MATCH "libcudart\\.so\\.([0-9]+)" soname "${symbols}")

add_library(cross_runtime SHARED ${folder}/names.c)
target_link_options(cross_runtime PRIVATE LINKER:--default-symver)
set_target_properties(cross_runtime PROPERTIES
  OUTPUT_NAME cudart SOVERSION ${CMAKE_MATCH_1} LIBRARY_OUTPUT_DIRECTORY ${folder})

set(GPUPROBE_CUDART cross_runtime)
set(for_this_processor DEPENDS cross_runtime FLAGS -ccbin ${CMAKE_CXX_COMPILER} -cudadevrt none
    --target-directory x86_64-linux -L${folder} -Xlinker -rpath,${folder})
