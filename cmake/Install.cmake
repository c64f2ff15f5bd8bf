# The component `gpuprobe`, which is what `cmake --install` and the .deb hold.

include(CMakePackageConfigHelpers)

function(gpuprobe_install_pkg_config name)
  set(folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
  file(RELATIVE_PATH route_to_headers ${folder} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/gpuprobe.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

install(TARGETS gpuprobe_offline gpuprobe_embedded EXPORT gpuprobe
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
gpuprobe_install_pkg_config(gpuprobe_offline)
if(NOT GPUPROBE_OFFLINE_ONLY)
  install(TARGETS gpuprobe_tcp DESTINATION ${CMAKE_INSTALL_LIBDIR})
  install(TARGETS gpuprobe EXPORT gpuprobe INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  gpuprobe_install_pkg_config(gpuprobe)
endif()
install(DIRECTORY client/include/ core/include/ TYPE INCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gpuprobe)
install(EXPORT gpuprobe NAMESPACE gpuprobe:: FILE gpuprobeTargets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(gpuprobeConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/gpuprobeConfig.cmake cmake/GpuprobeCheck.cmake cmake/GpuprobeEmbed.cmake
              ${PROJECT_BINARY_DIR}/gpuprobeConfigVersion.cmake DESTINATION ${package_folder})

if(GPUPROBE_PROGRAMS)
  install(TARGETS gpuprobe_cli gpuprobed)
  install(DIRECTORY ${GPUPROBE_REFERENCE}/ DESTINATION ${CMAKE_INSTALL_DATAROOTDIR})
  install(DIRECTORY proto DESTINATION ${CMAKE_INSTALL_DATADIR}/gpuprobe
          FILES_MATCHING PATTERN *.proto)
  install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/gpuprobe
          PATTERN __pycache__ EXCLUDE PATTERN build EXCLUDE)
  install(DIRECTORY docs TYPE DOC)
  install(FILES README.md CHANGELOG.md LICENSE TYPE DOC OPTIONAL)
  install(FILES deploy/systemd/gpuprobed.service DESTINATION lib/systemd/system)
  install(FILES deploy/systemd/gpuprobe.sysusers DESTINATION lib/sysusers.d RENAME gpuprobe.conf)
endif()
