# The attribute names come from the toolkit's own header.
file(STRINGS ${GPUPROBE_CUDA_INCLUDE}/cuda.h lines REGEX "^ *CU_DEVICE_ATTRIBUTE_[A-Z0-9_]+ *= *[0-9]+")
string(REGEX MATCHALL "CU_DEVICE_ATTRIBUTE_[A-Z0-9_]+ *= *[0-9]+" definitions "${lines}")
list(TRANSFORM definitions REPLACE "CU_DEVICE_ATTRIBUTE_([A-Z0-9_]+) *= *([0-9]+)" "{\"\\1\", \\2},")
list(TRANSFORM definitions TOLOWER)
list(JOIN definitions "\n" rows)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/device_attributes.inc CONTENT "${rows}\n")

gpuprobe_library(cuda SOURCES *.cpp LINK gpuprobe_core gpuprobe_cuda_headers ${CMAKE_DL_LIBS})
