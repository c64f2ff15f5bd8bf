// Arrays, and the texture objects, surface objects and tensor maps that kernels read memory
// through.
#include <algorithm>
#include <cstring>

#include "run/dry/calls/calls.hpp"
#include "run/dry/calls/transfers.hpp"
#include "run/ledger/array_format.hpp"

namespace gpuprobe::dry {
namespace {

Bytes element_bytes(const CUDA_ARRAY3D_DESCRIPTOR& shape) {
  const std::optional<Bytes> channel = channel_bytes(shape.Format);
  if (!channel) throw NotModelled{"of a compressed or planar format"};
  return *channel * shape.NumChannels;
}

// Layers have limits of their own, which are no larger.
void check_extent(const CUDA_ARRAY3D_DESCRIPTOR& shape) {
  const auto within = [](std::size_t size, const char* limit) {
    return to_bytes(size) <= gpu().card.attribute(limit);
  };
  const bool is_volume =
      shape.Depth > 0 && (shape.Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP)) == 0;
  require(
      shape.Width > 0 &&
      within(shape.Width, is_volume ? "maximum_texture3d_width" : "maximum_texture2d_width") &&
      within(shape.Height, is_volume ? "maximum_texture3d_height" : "maximum_texture2d_height") &&
      within(shape.Depth, "maximum_texture3d_depth_alternate"));
}

void create_array(CUarray* handle, CUarray_st array) {
  required(handle) = nullptr;
  const CUDA_ARRAY3D_DESCRIPTOR& shape = array.descriptor;
  check_extent(shape);
  const Dim3 extent{to_bytes(shape.Width), to_bytes(shape.Height), to_bytes(shape.Depth)};
  array.rows = {0, extent.x * array.element, array_bytes({extent.x, extent.y}, array.element)};
  gpu().memory.allocate(&array.rows.start, {.size = array_bytes(extent, array.element),
                                            .context = &gpu().contexts.current()});
  *handle = arrays().add(array);
}

void create_driver_array(CUarray* handle, const CUDA_ARRAY3D_DESCRIPTOR& shape) {
  create_array(handle, {.descriptor = shape, .element = element_bytes(shape)});
}

void create_runtime_array(CUarray* handle, const cudaChannelFormatDesc& channels, cudaExtent extent,
                          unsigned flags) {
  const Bytes element = (channels.x + channels.y + channels.z + channels.w) / 8;
  require(element > 0, cudaErrorInvalidChannelDescriptor);
  create_array(
      handle,
      {{.Width = extent.width, .Height = extent.height, .Depth = extent.depth, .Flags = flags},
       channels,
       element});
}

// Both APIs describe a resource by its type, and then its array or address.
void create_view(std::uint64_t* object, const CUDA_RESOURCE_DESC& resource, bool writes) {
  if (resource.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY)
    throw NotModelled{"of a mipmapped array"};
  const bool of_array = resource.resType == CU_RESOURCE_TYPE_ARRAY;
  const Address start =
      of_array ? arrays().at(resource.res.array.hArray).rows.start : resource.res.linear.devPtr;
  require(gpu().memory.find(start) != nullptr &&
          start % gpu().card.attribute("texture_alignment") == 0);
  if (writes) gpu().memory.expose(start);
  static std::uint64_t last_object = 0;
  required(object) = ++last_object;
}

// Source: the description of cuTensorMapEncodeTiled in cuda.h.
void encode_tensor_map(void* map, unsigned rank, Address start, const std::uint64_t* sizes,
                       const std::uint64_t* strides, const std::uint32_t* box) {
  require(gpu().card.attribute("tensor_map_access_supported") != 0, cudaErrorNotSupported);
  require(map != nullptr && rank >= 1 && rank <= 5 && start % 16 == 0);
  for (unsigned axis = 0; axis < rank; ++axis) {
    require(sizes[axis] >= 1 && sizes[axis] <= std::uint64_t{1} << 32 && box[axis] >= 1 &&
            box[axis] <= 256);
    require(axis == 0 ||
            (strides[axis - 1] % 16 == 0 && strides[axis - 1] < std::uint64_t{1} << 40));
  }
  // The address lets a launch see which memory the map leads to.
  const std::array<Address, 16> encoded{start};
  std::memcpy(map, encoded.data(), sizeof encoded);
}

}  // namespace

Handles<CUarray_st>& arrays() {
  static auto* const all = new Handles<CUarray_st>;
  return *all;
}

Rows rows_of_array(const void* array, std::size_t x, std::size_t y, std::size_t z) {
  Rows rows = arrays().at(array).rows;
  rows.start += x + y * rows.pitch + z * rows.layer_pitch;
  return rows;
}

void add_array_calls(Calls& calls) {
  using Channels = cudaChannelFormatDesc;
  calls.add_plain("cudaCreateChannelDesc",
                  [](int x, int y, int z, int w, cudaChannelFormatKind kind) {
                    return Channels{x, y, z, w, kind};
                  });
  calls.add("cuArrayCreate_v2", [](CUarray* array, const CUDA_ARRAY_DESCRIPTOR* shape) {
    create_driver_array(
        array, {required(shape).Width, shape->Height, 0, shape->Format, shape->NumChannels});
  });
  calls.add("cuArray3DCreate_v2", [](CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape) {
    create_driver_array(array, required(shape));
  });
  calls.add("cudaMallocArray", [](CUarray* array, const Channels* channels, std::size_t width,
                                  std::size_t height, unsigned flags) {
    create_runtime_array(array, required(channels), {width, height}, flags);
  });
  calls.add("cudaMalloc3DArray",
            [](CUarray* array, const Channels* channels, cudaExtent extent, unsigned flags) {
              create_runtime_array(array, required(channels), extent, flags);
            });
  calls.add("cudaGetChannelDesc", [](Channels* channels, CUarray array) {
    required(channels) = arrays().at(array).channels;
  });
  calls.add("cudaArrayGetInfo",
            [](Channels* channels, cudaExtent* extent, unsigned* flags, CUarray array) {
              const CUDA_ARRAY3D_DESCRIPTOR& shape = arrays().at(array).descriptor;
              give(channels, array->channels);
              give(extent, cudaExtent{shape.Width, shape.Height, shape.Depth});
              give(flags, shape.Flags);
            });
  calls.add("cuArrayDestroy cudaFreeArray", [](CUarray array) {
    if (array == nullptr) return;
    gpu().memory.free(arrays().at(array).rows.start);
    arrays().erase(array);
  });

  calls.add("cuTexObjectCreate cudaCreateTextureObject",
            [](std::uint64_t* object, const CUDA_RESOURCE_DESC* resource) {
              create_view(object, required(resource), false);
            });
  calls.add("cuSurfObjectCreate cudaCreateSurfaceObject",
            [](std::uint64_t* object, const CUDA_RESOURCE_DESC* resource) {
              create_view(object, required(resource), true);
            });
  calls.add(
      "cuTexObjectDestroy cudaDestroyTextureObject cuSurfObjectDestroy cudaDestroySurfaceObject",
      [] {});
  calls.add(
      "cuTensorMapEncodeTiled",
      [](void* map, int, unsigned rank, Address start, const std::uint64_t* sizes,
         const std::uint64_t* strides,
         const std::uint32_t* box) { encode_tensor_map(map, rank, start, sizes, strides, box); },
      Needs::kDriver);
  calls.add(
      "cuTensorMapReplaceAddress", [](Address* map, Address start) { required(map) = start; },
      Needs::kDriver);
}

}  // namespace gpuprobe::dry
