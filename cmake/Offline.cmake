# For GPUPROBE_OFFLINE_ONLY: leaves out what only the programs use, and with it their dependencies
# (libarchive, zlib and toml++).

function(gpuprobe_leave_out target pattern)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources EXCLUDE REGEX "${pattern}")
  set_target_properties(${target} PROPERTIES SOURCES "${sources}")
endfunction()

# Importing another tuner's results needs only space.cpp of the search.
gpuprobe_leave_out(gpuprobe_core "/core/search/[^/]*$")
target_sources(gpuprobe_core PRIVATE ${PROJECT_SOURCE_DIR}/core/search/space.cpp)
gpuprobe_leave_out(gpuprobe_io
  "/(archive|folder|gzip|launch_lines|scan|spec_file|toml_library|triton)\\.cpp$")

foreach(property LINK_LIBRARIES INTERFACE_LINK_LIBRARIES)
  get_target_property(libraries gpuprobe_io ${property})
  list(REMOVE_ITEM libraries archive)
  set_target_properties(gpuprobe_io PROPERTIES ${property} "${libraries}")
endforeach()
