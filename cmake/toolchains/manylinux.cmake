# Builds for glibc 2.28, with the compiler and libraries that install_manylinux in scripts/setup
# brings.
set(prefix $ENV{GPUPROBE_MANYLINUX})
set(GPUPROBE_CONDA_PREFIX ${prefix} CACHE PATH "The conda environment that the libraries come from")

set(CMAKE_C_COMPILER ${prefix}/bin/x86_64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${prefix}/bin/x86_64-conda-linux-gnu-g++)
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES ${prefix}/include)
set(CMAKE_BUILD_RPATH ${prefix}/lib)
set(CMAKE_PREFIX_PATH ${prefix})
set(Python3_ROOT_DIR ${prefix})

# One header or library from this machine would bring its newer glibc with it.
set(CMAKE_FIND_ROOT_PATH ${prefix})
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(ENV{PKG_CONFIG_LIBDIR} ${prefix}/lib/pkgconfig)
# Debian 12's takes minutes over the dependencies of a recent Abseil.
set(PKG_CONFIG_EXECUTABLE ${prefix}/bin/pkgconf CACHE FILEPATH "")
