# Compiler settings, and the functions that declare gpuprobe's own targets.

include(GNUInstallDirs)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_package(Threads REQUIRED)

add_library(gpuprobe_settings INTERFACE)
target_include_directories(gpuprobe_settings INTERFACE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/core/include ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(gpuprobe_settings INTERFACE GPUPROBE_BUILD)
target_compile_options(gpuprobe_settings INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
target_link_options(gpuprobe_settings INTERFACE LINKER:--gc-sections LINKER:--as-needed)
target_link_libraries(gpuprobe_settings INTERFACE gpuprobe_headers Threads::Threads ${CMAKE_DL_LIBS})
if(GPUPROBE_SANITIZE)
  target_compile_options(gpuprobe_settings INTERFACE
    -fsanitize=${GPUPROBE_SANITIZE} -fno-sanitize-recover=all -g1)
  target_link_options(gpuprobe_settings INTERFACE -fsanitize=${GPUPROBE_SANITIZE})
endif()

# Sets `variable` to the files that match the patterns, at any depth.
function(gpuprobe_sources variable)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

# gpuprobe_library(NAME SOURCES pattern... [LINK target...]) declares the static gpuprobe_NAME.
function(gpuprobe_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  gpuprobe_sources(sources ${arg_SOURCES})
  add_library(gpuprobe_${name} STATIC ${sources})
  target_link_libraries(gpuprobe_${name} PUBLIC gpuprobe_settings ${arg_LINK})
endfunction()

# Links the C++ library statically, for a file that must load beside an older one, or without any.
function(gpuprobe_link_own_cpp_library target)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.a
                  OUTPUT_VARIABLE archive OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(EXISTS ${archive} AND NOT GPUPROBE_SANITIZE)
    # A folder with only the archive in it, so that a dependency's own -lstdc++ finds that too.
    set(folder ${PROJECT_BINARY_DIR}/CMakeFiles/own-cpp-library)
    file(MAKE_DIRECTORY ${folder})
    file(CREATE_LINK ${archive} ${folder}/libstdc++.a SYMBOLIC)
    target_link_options(${target} PRIVATE -L${folder} -static-libstdc++ -static-libgcc)
  endif()
endfunction()

# Writes generated/NAME.inc, which holds a text file as a C++ string literal.
function(gpuprobe_embed_text name path)
  file(READ ${path} text)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${name}.inc
       CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
endfunction()

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/version.hpp CONTENT
     "#pragma once\nnamespace gpuprobe {\nconstexpr const char* kVersion = \"@PROJECT_VERSION@\";\n}\n")
