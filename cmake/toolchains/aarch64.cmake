# Builds for 64-bit Arm, with the compiler and libraries from install_aarch64 in scripts/setup.
# The kernel hands Arm programs to qemu-user, so the build and the tests run them like any other.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_CROSSCOMPILING_EMULATOR env)
set(ENV{PKG_CONFIG_LIBDIR} /usr/lib/aarch64-linux-gnu/pkgconfig:/usr/share/pkgconfig)

# A cross compiler does not find mold, which scripts/build asks for.
add_link_options(-fuse-ld=bfd)
# libpq's development package installs for one architecture at a time. Its headers serve both.
set(PostgreSQL_LIBRARY /usr/lib/aarch64-linux-gnu/libpq.so.5 CACHE FILEPATH "")
# One folder of Python's headers serves every architecture, and CMake cannot ask an Arm Python for it.
file(GLOB python_headers /usr/include/python3.*)
set(Python3_INCLUDE_DIR ${python_headers} CACHE PATH "")
