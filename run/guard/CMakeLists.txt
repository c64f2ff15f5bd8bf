# It lives in other people's processes, so it brings its own C++ library and exports only guard.h.
file(GLOB sources CONFIGURE_DEPENDS *.cpp cupti/*.cpp)
add_library(gpuprobe_guard SHARED ${sources})
target_link_libraries(gpuprobe_guard PRIVATE gpuprobe_run_ledger gpuprobe_cuda)
target_link_options(gpuprobe_guard PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete LINKER:-z,now)
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.a
                OUTPUT_VARIABLE static_library OUTPUT_STRIP_TRAILING_WHITESPACE)
if(EXISTS ${static_library} AND NOT GPUPROBE_SANITIZE)
  # A folder with only the archive in it, so that a dependency's own -lstdc++ finds that too.
  file(CREATE_LINK ${static_library} ${CMAKE_CURRENT_BINARY_DIR}/libstdc++.a SYMBOLIC)
  target_link_options(gpuprobe_guard PRIVATE -L${CMAKE_CURRENT_BINARY_DIR})
  target_link_options(gpuprobe_guard PRIVATE -static-libstdc++ -static-libgcc)
endif()

install(TARGETS gpuprobe_guard LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(FILES guard.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/gpuprobe)
