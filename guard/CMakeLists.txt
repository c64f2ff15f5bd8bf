# What the guard tells `gpuprobe run`, and how both print it.
gpuprobe_library(guard_report SOURCES report/*.cpp LINK gpuprobe_io gpuprobe_cuda_headers)
target_compile_definitions(gpuprobe_guard_report PRIVATE
  GPUPROBE_CUDA_INCLUDE="${GPUPROBE_CUDA_INCLUDE}")

# It lives in other people's processes, so it brings its own C++ library and exports only guard.h.
file(GLOB sources CONFIGURE_DEPENDS *.cpp cupti/*.cpp)
add_library(gpuprobe_guard SHARED ${sources})
target_link_libraries(gpuprobe_guard PRIVATE gpuprobe_guard_report gpuprobe_cuda)
target_link_options(gpuprobe_guard PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete LINKER:-z,now)
if(NOT GPUPROBE_SANITIZE)
  target_link_options(gpuprobe_guard PRIVATE -static-libstdc++ -static-libgcc)
endif()

install(TARGETS gpuprobe_guard LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(FILES guard.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/gpuprobe)
