# libarchive.so loads libxml2 and ICU, which would cost every command milliseconds at start. The
# static library gives just the ar and zip readers, and nothing to programs that call neither.
set(archive_libraries)
foreach(name archive bz2 lzma nettle z)
  find_library(GPUPROBE_STATIC_${name} lib${name}.a)
  list(APPEND archive_libraries ${GPUPROBE_STATIC_${name}})
endforeach()
if(archive_libraries MATCHES NOTFOUND)
  set(archive_libraries archive)
endif()

gpuprobe_library(io SOURCES *.cpp LINK gpuprobe_core ${archive_libraries} zstd lz4)

# For core/kernel/demangle.cpp. The shared C++ library comes first, so that nothing else is taken.
target_link_libraries(gpuprobe_io PUBLIC stdc++ supc++)
target_link_options(gpuprobe_io INTERFACE LINKER:-u,__gcclibcxx_demangle_callback)
