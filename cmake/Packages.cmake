# What scripts/package needs to make the .deb, the tarball and the wheel from this build.

if(GPUPROBE_CONDA_PREFIX)
  set(search_folders ${GPUPROBE_CONDA_PREFIX}/lib ${GPUPROBE_CONDA_PREFIX}/include)
else()
  set(search_folders ${grpc_folder} /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} /usr/include)
endif()
list(JOIN search_folders "' '" search_folders)
file(CONFIGURE OUTPUT package-facts.sh CONTENT [[
version=@PROJECT_VERSION@
processor=@CMAKE_SYSTEM_PROCESSOR@
strip='@CMAKE_STRIP@'
conda_prefix='@GPUPROBE_CONDA_PREFIX@'
search_folders=('@search_folders@')
]] @ONLY)

if(TARGET gpuprobe_python)
  set(wheel COMPONENT wheel EXCLUDE_FROM_ALL)
  install(TARGETS gpuprobe_cli gpuprobed DESTINATION gpuprobe/_prefix/bin ${wheel})
  set(libraries gpuprobe_guard gpuprobe_dry gpuprobe_dry_audit)
  if(GPUPROBE_CONDA_PREFIX)
    list(APPEND libraries gpuprobe_tcp)
  endif()
  install(TARGETS ${libraries} DESTINATION gpuprobe/_prefix/${CMAKE_INSTALL_LIBDIR} ${wheel})
  install(TARGETS gpuprobe_python LIBRARY DESTINATION gpuprobe ${wheel})
  install(DIRECTORY client/python/gpuprobe DESTINATION . ${wheel} PATTERN __pycache__ EXCLUDE)
  file(CONFIGURE OUTPUT VERSION.txt CONTENT ${PROJECT_VERSION})
  install(FILES client/python/pyproject.toml client/python/setup.py docs/python.md
                ${PROJECT_BINARY_DIR}/VERSION.txt DESTINATION . ${wheel})
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} gpuprobe gpuprobe /)
set(CPACK_PACKAGE_CONTACT "The gpuprobe maintainers")
set(CPACK_PACKAGE_DESCRIPTION
    "A command line, a daemon and a client library that say, before a launch,\nwhether it will run on a GPU and what to launch.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/deploy/debian/*)
include(CPack)
