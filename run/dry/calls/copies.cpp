// Copies and fills.
#include "run/dry/calls/calls.hpp"
#include "run/dry/calls/transfers.hpp"

namespace gpuprobe::dry {
namespace {

Rows pitched_rows(const void* start, std::size_t pitch, std::size_t height,
                  const cudaPos& position) {
  const Bytes layer = saturating_multiply(to_bytes(pitch), to_bytes(height));
  return {reinterpret_cast<Address>(start) + position.x + position.y * pitch + position.z * layer,
          to_bytes(pitch), layer};
}

Rows driver_rows(CUmemorytype type, const void* host, Address device, CUarray array,
                 std::size_t pitch, std::size_t height, const cudaPos& position) {
  if (type == CU_MEMORYTYPE_ARRAY) return rows_of_array(array, position.x, position.y, position.z);
  return pitched_rows(type == CU_MEMORYTYPE_HOST ? host : reinterpret_cast<void*>(device), pitch,
                      height, position);
}

CopyWork flat_copy(const CUDA_MEMCPY2D& copy) {
  return make_copy(driver_rows(copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstArray,
                               copy.dstPitch, 0, {copy.dstXInBytes, copy.dstY}),
                   driver_rows(copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcArray,
                               copy.srcPitch, 0, {copy.srcXInBytes, copy.srcY}),
                   {to_bytes(copy.WidthInBytes), to_bytes(copy.Height)});
}

// Each of these calls has a twin that takes a stream after the same arguments.
template <class Make, class... Arguments>
void add_with_twin(Calls& calls, const char* names, const char* twins,
                   Work (Make::*)(Arguments...) const) {
  calls.add(names, [](Arguments... arguments) {
    const Work work = Make{}(arguments...);
    perform(work);
    gpu().memory.host_waited();
  });
  calls.add(twins, [](Arguments... arguments, CUstream stream) {
    gpu().streams.submit(stream, Make{}(arguments...));
  });
}

template <class Make>
void add_transfer(Calls& calls, const char* names, const char* twins, Make) {
  add_with_twin(calls, names, twins, &Make::operator());
}

using Size = std::size_t;

void add_driver_copies(Calls& calls) {
  add_transfer(calls, "cuMemcpy", "cuMemcpyAsync",
               [](Address target, Address source, Size size) -> Work {
                 return make_copy({target}, {source}, {to_bytes(size)});
               });
  add_transfer(calls, "cuMemcpyHtoD_v2", "cuMemcpyHtoDAsync_v2",
               [](Address target, Address source, Size size) -> Work {
                 return make_copy({target}, {source}, {to_bytes(size)}, cudaMemcpyHostToDevice);
               });
  add_transfer(calls, "cuMemcpyDtoH_v2", "cuMemcpyDtoHAsync_v2",
               [](Address target, Address source, Size size) -> Work {
                 return make_copy({target}, {source}, {to_bytes(size)}, cudaMemcpyDeviceToHost);
               });
  add_transfer(calls, "cuMemcpyDtoD_v2", "cuMemcpyDtoDAsync_v2",
               [](Address target, Address source, Size size) -> Work {
                 return make_copy({target}, {source}, {to_bytes(size)}, cudaMemcpyDeviceToDevice);
               });
  add_transfer(calls, "cuMemcpy2D_v2 cuMemcpy2DUnaligned_v2", "cuMemcpy2DAsync_v2",
               [](const CUDA_MEMCPY2D* copy) -> Work { return flat_copy(required(copy)); });
  add_transfer(calls, "cuMemcpy3D_v2", "cuMemcpy3DAsync_v2",
               [](const CUDA_MEMCPY3D* copy) -> Work { return make_copy(required(copy)); });
}

void add_runtime_copies(Calls& calls) {
  add_transfer(calls, "cudaMemcpy", "cudaMemcpyAsync",
               [](Address target, Address source, Size size, int kind) -> Work {
                 return make_copy({target}, {source}, {to_bytes(size)}, kind);
               });
  add_transfer(
      calls, "cudaMemcpyPeer", "cudaMemcpyPeerAsync",
      [](Address target, int target_device, Address source, int source_device, Size size) -> Work {
        require(target_device == 0 && source_device == 0, cudaErrorInvalidDevice);
        return make_copy({target}, {source}, {to_bytes(size)}, cudaMemcpyDeviceToDevice);
      });
  add_transfer(calls, "cudaMemcpy2D", "cudaMemcpy2DAsync",
               [](Address target, Size target_pitch, Address source, Size source_pitch, Size width,
                  Size height, int kind) -> Work {
                 return make_copy({target, to_bytes(target_pitch)},
                                  {source, to_bytes(source_pitch)},
                                  {to_bytes(width), to_bytes(height)}, kind);
               });
  add_transfer(calls, "cudaMemcpy3D", "cudaMemcpy3DAsync",
               [](const cudaMemcpy3DParms* copy) -> Work { return make_copy(required(copy)); });
  add_transfer(calls, "cudaMemcpyToSymbol", "cudaMemcpyToSymbolAsync",
               [](const void* symbol, Address source, Size size, Size offset, int kind) -> Work {
                 return make_copy(symbol_rows(symbol, offset), {source}, {to_bytes(size)}, kind);
               });
  add_transfer(calls, "cudaMemcpyFromSymbol", "cudaMemcpyFromSymbolAsync",
               [](Address target, const void* symbol, Size size, Size offset, int kind) -> Work {
                 return make_copy({target}, symbol_rows(symbol, offset), {to_bytes(size)}, kind);
               });
  add_transfer(calls, "cudaMemcpyToArray", "cudaMemcpyToArrayAsync",
               [](const void* array, Size x, Size y, Address source, Size size, int kind) -> Work {
                 return make_copy(rows_of_array(array, x, y), {source}, {to_bytes(size)}, kind);
               });
  add_transfer(calls, "cudaMemcpyFromArray", "cudaMemcpyFromArrayAsync",
               [](Address target, const void* array, Size x, Size y, Size size, int kind) -> Work {
                 return make_copy({target}, rows_of_array(array, x, y), {to_bytes(size)}, kind);
               });
  add_transfer(calls, "cudaMemcpy2DToArray", "cudaMemcpy2DToArrayAsync",
               [](const void* array, Size x, Size y, Address source, Size pitch, Size width,
                  Size height, int kind) -> Work {
                 return make_copy(rows_of_array(array, x, y), {source, to_bytes(pitch)},
                                  {to_bytes(width), to_bytes(height)}, kind);
               });
  add_transfer(calls, "cudaMemcpy2DFromArray", "cudaMemcpy2DFromArrayAsync",
               [](Address target, Size pitch, const void* array, Size x, Size y, Size width,
                  Size height, int kind) -> Work {
                 return make_copy({target, to_bytes(pitch)}, rows_of_array(array, x, y),
                                  {to_bytes(width), to_bytes(height)}, kind);
               });
}

template <class Element>
void add_fills(Calls& calls, std::array<const char*, 4> names) {
  add_transfer(calls, names[0], names[1], [](Address target, Element value, Size count) -> Work {
    return make_fill({target}, {to_bytes(count)}, value, sizeof value);
  });
  add_transfer(calls, names[2], names[3],
               [](Address target, Size pitch, Element value, Size width, Size height) -> Work {
                 return make_fill({target, to_bytes(pitch)}, {to_bytes(width), to_bytes(height)},
                                  value, sizeof value);
               });
}

}  // namespace

Rows symbol_rows(const void* symbol, std::size_t offset) {
  const Allocation& variable = gpu().modules.variable_of(symbol);
  require(to_bytes(offset) <= variable.size);
  return {variable.start + offset};
}

CopyWork make_copy(const Rows& target, const Rows& source, const Box& box, int kind) {
  require(kind >= cudaMemcpyHostToHost && kind <= cudaMemcpyDefault,
          cudaErrorInvalidMemcpyDirection);
  gpu().memory.check_rows(target, box,
                          kind != cudaMemcpyHostToDevice && kind != cudaMemcpyDeviceToDevice);
  gpu().memory.check_rows(source, box,
                          kind != cudaMemcpyDeviceToHost && kind != cudaMemcpyDeviceToDevice);
  return {target, source, box};
}

CopyWork make_copy(const CUDA_MEMCPY3D& copy) {
  return make_copy(
      driver_rows(copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstArray, copy.dstPitch,
                  copy.dstHeight, {copy.dstXInBytes, copy.dstY, copy.dstZ}),
      driver_rows(copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcArray, copy.srcPitch,
                  copy.srcHeight, {copy.srcXInBytes, copy.srcY, copy.srcZ}),
      {to_bytes(copy.WidthInBytes), to_bytes(copy.Height), to_bytes(copy.Depth)});
}

// Where an array takes part, widths count its elements.
CopyWork make_copy(const cudaMemcpy3DParms& copy) {
  const void* either = copy.srcArray != nullptr ? copy.srcArray : copy.dstArray;
  const Bytes element = either != nullptr ? arrays().at(either).element : 1;
  const auto rows = [&](const void* array, const cudaPitchedPtr& linear, const cudaPos& at) {
    return array != nullptr ? rows_of_array(array, at.x * element, at.y, at.z)
                            : pitched_rows(linear.ptr, linear.pitch, linear.ysize, at);
  };
  const auto [width, height, depth] = copy.extent;
  return make_copy(
      rows(copy.dstArray, copy.dstPtr, copy.dstPos), rows(copy.srcArray, copy.srcPtr, copy.srcPos),
      {saturating_multiply(to_bytes(width), element), to_bytes(height), to_bytes(depth)},
      copy.kind);
}

FillWork make_fill(const Rows& target, Box box, unsigned value, Bytes element) {
  require((element == 1 || element == 2 || element == 4) && target.start % element == 0);
  box.x = saturating_multiply(box.x, element);
  gpu().memory.check_rows(target, box, false);
  return {target, box, std::string(reinterpret_cast<const char*>(&value), element)};
}

FillWork make_fill(const CUDA_MEMSET_NODE_PARAMS& fill) {
  return make_fill({fill.dst, to_bytes(fill.pitch)}, {to_bytes(fill.width), to_bytes(fill.height)},
                   fill.value, fill.elementSize);
}

void add_copy_calls(Calls& calls) {
  add_driver_copies(calls);
  add_runtime_copies(calls);
  add_fills<std::uint8_t>(calls,
                          {"cuMemsetD8_v2 cudaMemset", "cuMemsetD8Async cudaMemsetAsync",
                           "cuMemsetD2D8_v2 cudaMemset2D", "cuMemsetD2D8Async cudaMemset2DAsync"});
  add_fills<std::uint16_t>(
      calls, {"cuMemsetD16_v2", "cuMemsetD16Async", "cuMemsetD2D16_v2", "cuMemsetD2D16Async"});
  add_fills<std::uint32_t>(
      calls, {"cuMemsetD32_v2", "cuMemsetD32Async", "cuMemsetD2D32_v2", "cuMemsetD2D32Async"});
  add_transfer(calls, "cudaMemset3D", "cudaMemset3DAsync",
               [](cudaPitchedPtr target, int value, cudaExtent extent) -> Work {
                 return make_fill(
                     pitched_rows(target.ptr, target.pitch, target.ysize, {}),
                     {to_bytes(extent.width), to_bytes(extent.height), to_bytes(extent.depth)},
                     value);
               });
}

}  // namespace gpuprobe::dry
