# libarchive.so loads libxml2 and ICU, which would cost every command milliseconds at start. The
# static library gives just the readers that archive.cpp names, and nothing to other programs.
set(archive_needs libnettle.a)
if(GPUPROBE_CONDA_PREFIX)
  set(archive_needs libiconv.so libcrypto.so)
endif()
set(archive_libraries)
foreach(file libarchive.a libbz2.a liblzma.a ${archive_needs} libz.a)
  find_library(GPUPROBE_FILE_${file} ${file})
  list(APPEND archive_libraries ${GPUPROBE_FILE_${file}})
endforeach()
if(archive_libraries MATCHES NOTFOUND)
  set(archive_libraries archive z)
endif()

gpuprobe_library(io SOURCES *.cpp LINK gpuprobe_core ${archive_libraries} zstd lz4)

# Only the command line uses these, and the shared libraries must not take them in with the rest.
set_source_files_properties(archive.cpp folder.cpp gzip.cpp installed.cpp package_records.cpp
  scan.cpp source_hash.cpp spec_file.cpp triton.cpp PROPERTIES UNITY_GROUP for_programs)

# For core/kernel/demangle.cpp. The shared C++ library comes first, so that nothing else is taken.
target_link_libraries(gpuprobe_io PUBLIC stdc++ supc++)
target_link_options(gpuprobe_io INTERFACE LINKER:-u,__gcclibcxx_demangle_callback)

# It turns on the implementation in a header that others include without.
set_source_files_properties(toml_library.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
