file(GLOB sources CONFIGURE_DEPENDS *.cpp cupti/*.cpp)
add_library(gpuprobe_guard SHARED ${sources})
target_link_libraries(gpuprobe_guard PRIVATE gpuprobe_run_ledger gpuprobe_cuda)
gpuprobe_injected_library(gpuprobe_guard exports.map)

install(FILES guard.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/gpuprobe)
