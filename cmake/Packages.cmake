# The .deb, the tarball and the wheel's files. scripts/package makes all three.

# Copies the libraries that the targets need, except those that every machine has and updates.
function(gpuprobe_bundle component root)
  foreach(target ${ARGN})
    install(TARGETS ${target} RUNTIME_DEPENDENCY_SET ${component}
      RUNTIME DESTINATION ${root}/${CMAKE_INSTALL_BINDIR} COMPONENT ${component} EXCLUDE_FROM_ALL
      LIBRARY DESTINATION ${root}/${CMAKE_INSTALL_LIBDIR} COMPONENT ${component} EXCLUDE_FROM_ALL)
  endforeach()
  install(RUNTIME_DEPENDENCY_SET ${component}
    DESTINATION ${root}/${GPUPROBE_PRIVATE_LIBDIR} COMPONENT ${component} EXCLUDE_FROM_ALL
    PRE_EXCLUDE_REGEXES ^ld-linux "^lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\\+\\+|ssl|crypto|z)\\.so")
  gpuprobe_install_notices(${root}/${CMAKE_INSTALL_DOCDIR} COMPONENT ${component} EXCLUDE_FROM_ALL)
endfunction()

# The licences of the libraries whose code the packages hold, as Debian has collected them.
function(gpuprobe_install_notices folder)
  foreach(package libabsl-dev libarchive-dev libboost1.81-dev libbz2-dev libc-ares-dev libcli11-dev
          libfmt-dev libgrpc-dev liblz4-dev liblzma-dev libpq-dev libprotobuf-dev libprotozero-dev
          libre2-dev libspdlog-dev libsqlite3-dev libtomlplusplus-dev libxxhash-dev libzstd-dev
          nettle-dev rapidjson-dev zlib1g-dev)
    install(FILES /usr/share/doc/${package}/copyright DESTINATION ${folder}/third-party
            RENAME ${package} OPTIONAL ${ARGN})
  endforeach()
endfunction()

gpuprobe_install_notices(${CMAKE_INSTALL_DOCDIR})
gpuprobe_bundle(bundled . gpuprobe_cli gpuprobed gpuprobe gpuprobe_tcp)

if(TARGET gpuprobe_python)
  set(wheel COMPONENT wheel EXCLUDE_FROM_ALL)
  gpuprobe_bundle(wheel gpuprobe/_prefix gpuprobe_cli gpuprobed)
  install(TARGETS gpuprobe_guard gpuprobe_dry gpuprobe_dry_audit
          LIBRARY DESTINATION gpuprobe/_prefix/lib ${wheel})
  install(TARGETS gpuprobe_python LIBRARY DESTINATION gpuprobe ${wheel})
  install(DIRECTORY client/python/gpuprobe DESTINATION . ${wheel} PATTERN __pycache__ EXCLUDE)
  file(CONFIGURE OUTPUT VERSION.txt CONTENT ${PROJECT_VERSION})
  install(FILES client/python/pyproject.toml client/python/setup.py docs/python.md
                ${PROJECT_BINARY_DIR}/VERSION.txt DESTINATION . ${wheel})
endif()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/PackageKinds.cmake)
set(CPACK_PACKAGE_CONTACT "The gpuprobe maintainers")
set(CPACK_PACKAGE_FILE_NAME gpuprobe-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION
    "A command line, a daemon and a client library that say, before a launch,\nwhether it will run on a GPU and what to launch.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_GPUPROBE_BUILD ${PROJECT_BINARY_DIR})

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/deploy/debian/*)
include(CPack)
