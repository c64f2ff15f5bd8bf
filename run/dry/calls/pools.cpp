// Stream-ordered allocation.
#include "run/dry/calls/calls.hpp"

namespace gpuprobe::dry {
namespace {

void allocate_from(CUmemoryPool pool, Address* address, std::size_t size, CUstream stream) {
  DeviceMemory& memory = gpu().memory;
  if (size == 0 || !gpu().streams.is_capturing(stream)) {
    return memory.allocate(address, {.kind = Allocation::Kind::kPooled,
                                     .size = to_bytes(size),
                                     .pool = &memory.pools.at(pool)});
  }
  required(address) = memory.reserve({Allocation::Kind::kGraph, to_bytes(size)});
  gpu().streams.submit(stream, AllocateWork{*address});
}

// The attributes before the release threshold are ints, and the others take 64 bits.
bool is_wide(int attribute) { return attribute >= CU_MEMPOOL_ATTR_RELEASE_THRESHOLD; }

std::uint64_t pool_attribute(const CUmemPoolHandle_st& pool, int attribute) {
  switch (attribute) {
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT:
      return pool.used;
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH:
      return pool.most_used;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT:
      return round_up(pool.used, kPoolStep);
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH:
      return round_up(pool.most_used, kPoolStep);
    default:
      require(attribute > 0 && attribute <= CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
      return pool.settings.contains(attribute) ? pool.settings.at(attribute) : !is_wide(attribute);
  }
}

}  // namespace

void add_pool_calls(Calls& calls) {
  calls.add("cuMemAllocAsync cudaMallocAsync",
            [](Address* address, std::size_t size, CUstream stream) {
              allocate_from(gpu().memory.current_pool, address, size, stream);
            });
  calls.add("cuMemAllocFromPoolAsync cudaMallocFromPoolAsync",
            [](Address* address, std::size_t size, CUmemoryPool pool, CUstream stream) {
              allocate_from(pool, address, size, stream);
            });
  calls.add("cuMemFreeAsync cudaFreeAsync", [](Address address, CUstream stream) {
    if (address == 0) return;
    require(required(gpu().memory.find(address)).start == address);
    gpu().streams.submit(stream, FreeWork{address});
  });

  constexpr Needs kDriver = Needs::kDriver;
  calls.add(
      "cuDeviceGetDefaultMemPool cudaDeviceGetDefaultMemPool",
      [](CUmemoryPool* pool) { required(pool) = gpu().memory.default_pool; }, kDriver);
  calls.add(
      "cuDeviceGetMemPool cudaDeviceGetMemPool",
      [](CUmemoryPool* pool) { required(pool) = gpu().memory.current_pool; }, kDriver);
  calls.add(
      "cuDeviceSetMemPool cudaDeviceSetMemPool",
      [](int, CUmemoryPool pool) { gpu().memory.current_pool = &gpu().memory.pools.at(pool); },
      kDriver);
  calls.add(
      "cuMemPoolCreate cudaMemPoolCreate",
      [](CUmemoryPool* pool, const CUmemPoolProps* properties) {
        if (required(properties).location.type != CU_MEM_LOCATION_TYPE_DEVICE)
          throw NotModelled{"of host memory"};
        required(pool) = gpu().memory.pools.add();
      },
      kDriver);
  calls.add(
      "cuMemPoolDestroy cudaMemPoolDestroy",
      [](CUmemoryPool pool) {
        require(pool != gpu().memory.default_pool);
        if (pool == gpu().memory.current_pool)
          gpu().memory.current_pool = gpu().memory.default_pool;
        gpu().memory.pools.erase(pool);
      },
      kDriver);
  calls.add(
      "cuMemPoolGetAttribute cudaMemPoolGetAttribute",
      [](CUmemoryPool pool, int attribute, void* value) {
        const std::uint64_t answer = pool_attribute(gpu().memory.pools.at(pool), attribute);
        if (is_wide(attribute)) {
          required(static_cast<std::uint64_t*>(value)) = answer;
        } else {
          required(static_cast<int*>(value)) = static_cast<int>(answer);
        }
      },
      kDriver);
  calls.add(
      "cuMemPoolSetAttribute cudaMemPoolSetAttribute",
      [](CUmemoryPool handle, int attribute, void* value) {
        CUmemPoolHandle_st& pool = gpu().memory.pools.at(handle);
        if (attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH) pool.most_used = pool.used;
        pool.settings[attribute] = is_wide(attribute) ? required(static_cast<std::uint64_t*>(value))
                                                      : required(static_cast<int*>(value));
      },
      kDriver);
  calls.add(
      "cuMemPoolTrimTo cudaMemPoolTrimTo cuMemPoolSetAccess cudaMemPoolSetAccess",
      [](CUmemoryPool pool) { gpu().memory.pools.at(pool); }, kDriver);
  calls.add(
      "cuMemPoolGetAccess cudaMemPoolGetAccess",
      [](int* access) { required(access) = CU_MEM_ACCESS_FLAGS_PROT_READWRITE; }, kDriver);
}

}  // namespace gpuprobe::dry
