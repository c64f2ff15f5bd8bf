# CPack reads this once for each kind of package. The .deb depends on Debian's libraries, and the
# tarball brings copies.
set(CPACK_INSTALL_CMAKE_PROJECTS ${CPACK_GPUPROBE_BUILD} gpuprobe gpuprobe /)
if(NOT CPACK_GENERATOR STREQUAL DEB)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${CPACK_GPUPROBE_BUILD} gpuprobe bundled /)
endif()
