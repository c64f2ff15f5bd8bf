# An interpreter shows CMake where the headers are, but only those for its own processor.
if(NOT CMAKE_CROSSCOMPILING)
  set(interpreter Interpreter)
endif()
find_package(Python3 3.9 COMPONENTS ${interpreter} Development.Module)
if(NOT Python3_FOUND)
  message(STATUS "Python's headers were not found, so the wheel is not built")
  return()
endif()

# The C ABI is linked in and stays private, so the module can share a process with any libgpuprobe.
gpuprobe_sources(sources native/*.cpp)
add_library(gpuprobe_python MODULE ${sources} $<TARGET_OBJECTS:gpuprobe_client>)
target_include_directories(gpuprobe_python PRIVATE ../include)
target_compile_definitions(gpuprobe_python PRIVATE Py_LIMITED_API=0x03090000)
target_link_libraries(gpuprobe_python PRIVATE gpuprobe_service Python3::Module)
target_link_options(gpuprobe_python PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map LINKER:-z,nodelete)
set_target_properties(gpuprobe_python PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# A conda Python loads its own C++ library, which may be older than ours.
gpuprobe_link_own_cpp_library(gpuprobe_python)
