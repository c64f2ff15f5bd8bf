# Provides gpuprobe::gpuprobe, gpuprobe::offline and gpuprobe_add_check().

include(${CMAKE_CURRENT_LIST_DIR}/gpuprobeTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/GpuprobeCheck.cmake)

# The tarball keeps gRPC here, and the linker wants to see every library that gRPC needs.
get_filename_component(_gpuprobe_private ${CMAKE_CURRENT_LIST_DIR}/../../gpuprobe ABSOLUTE)
if(TARGET gpuprobe::gpuprobe AND IS_DIRECTORY ${_gpuprobe_private})
  set_property(TARGET gpuprobe::gpuprobe PROPERTY
    INTERFACE_LINK_OPTIONS "$<HOST_LINK:LINKER:-rpath-link,${_gpuprobe_private}>")
endif()
unset(_gpuprobe_private)
