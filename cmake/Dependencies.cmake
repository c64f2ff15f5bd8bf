# What even gpuprobe::offline is compiled from: three header-only libraries and two decompressors.
# Each is taken from the machine if it is there, and is otherwise fetched at a pinned commit.

include(FetchContent)

# Sets `folder` to the sources of a GitHub repository. Their own build files are not used.
function(gpuprobe_fetch folder repository tag commit)
  cmake_path(GET repository FILENAME name)
  string(TOLOWER gpuprobe_${name} name)
  # A shallow clone can only name a tag, so the patch step fails if the tag has moved.
  FetchContent_Declare(${name} GIT_REPOSITORY https://github.com/${repository}.git
    GIT_TAG ${tag} GIT_SHALLOW ON GIT_SUBMODULES "" SOURCE_SUBDIR none
    PATCH_COMMAND git diff --quiet ${commit})
  FetchContent_MakeAvailable(${name})
  set(${folder} ${${name}_SOURCE_DIR} PARENT_SCOPE)
endfunction()

add_library(gpuprobe_headers INTERFACE)

find_package(Boost 1.81 QUIET)
if(Boost_FOUND)
  target_link_libraries(gpuprobe_headers INTERFACE Boost::headers)
else()
  gpuprobe_fetch(describe boostorg/describe boost-1.81.0 311cab7565398f106f783f904f7bda036493cce4)
  gpuprobe_fetch(mp11 boostorg/mp11 boost-1.81.0 f6133a9f1f965d89676a33c4a39b3df09373b929)
  target_include_directories(gpuprobe_headers SYSTEM INTERFACE ${describe}/include ${mp11}/include)
endif()

find_path(GPUPROBE_RAPIDJSON_INCLUDE rapidjson/reader.h)
if(NOT GPUPROBE_RAPIDJSON_INCLUDE)
  gpuprobe_fetch(json Tencent/rapidjson v1.1.0 f54b0e47a08782a6131cc3d60f94d038fa6e0a51)
  set(GPUPROBE_RAPIDJSON_INCLUDE ${json}/include)
endif()

find_path(GPUPROBE_XXHASH_INCLUDE xxhash.h)
if(NOT GPUPROBE_XXHASH_INCLUDE)
  gpuprobe_fetch(GPUPROBE_XXHASH_INCLUDE Cyan4973/xxHash v0.8.2 bbb27a5efb85b92a0486cf361a8635715a53f6ba)
endif()
target_include_directories(gpuprobe_headers SYSTEM INTERFACE
  ${GPUPROBE_RAPIDJSON_INCLUDE} ${GPUPROBE_XXHASH_INCLUDE})

# Declares the target `name`. It is linked statically if the function `entry` can go into a shared
# library, so that what goes into other people's programs brings no dependency with it.
function(gpuprobe_decompressor name entry repository tag commit)
  if(TARGET ${name})
    return()
  endif()
  add_library(${name} INTERFACE IMPORTED)
  find_path(GPUPROBE_${name}_INCLUDE ${name}.h)
  find_library(GPUPROBE_${name}_LIBRARY NAMES lib${name}.a ${name})
  set(library ${GPUPROBE_${name}_LIBRARY})
  if(GPUPROBE_${name}_INCLUDE AND library)
    set(hide -Wl,--exclude-libs,lib${name}.a)
    execute_process(OUTPUT_QUIET ERROR_QUIET RESULT_VARIABLE is_not_pic
      COMMAND ${CMAKE_C_COMPILER} -shared -o ${PROJECT_BINARY_DIR}/CMakeFiles/pic.so ${hide}
              -u ${entry} ${library})
    if(is_not_pic)
      set(library -l${name})
    endif()
    target_include_directories(${name} INTERFACE ${GPUPROBE_${name}_INCLUDE})
    target_link_libraries(${name} INTERFACE ${library})
    target_link_options(${name} INTERFACE ${hide})
    return()
  endif()
  gpuprobe_fetch(folder ${repository} ${tag} ${commit})
  list(TRANSFORM ARGN PREPEND ${folder}/lib/)
  file(GLOB sources ${ARGN})
  add_library(gpuprobe_${name} STATIC ${sources})
  set_target_properties(gpuprobe_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_definitions(gpuprobe_${name} PRIVATE ZSTD_DISABLE_ASM)
  target_include_directories(gpuprobe_${name} SYSTEM INTERFACE ${folder}/lib)
  target_link_libraries(${name} INTERFACE gpuprobe_${name})
endfunction()

gpuprobe_decompressor(zstd ZSTD_decompressStream
  facebook/zstd v1.5.6 794ea1b0afca0f020f4e57b6732332231fb23c70 common/*.c decompress/*.c)
gpuprobe_decompressor(lz4 LZ4_decompress_safe
  lz4/lz4 v1.10.0 ebb370ca83af193212df4dcbadcc5d87bc0de2f0 lz4.c)
