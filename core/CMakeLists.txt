gpuprobe_library(core SOURCES *.cpp)
gpuprobe_embed_text(catalog ${CMAKE_CURRENT_SOURCE_DIR}/device/catalog.tsv)
gpuprobe_embed_text(mig_profiles ${CMAKE_CURRENT_SOURCE_DIR}/device/mig_profiles.tsv)
