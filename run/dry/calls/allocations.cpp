// Allocating and freeing linear memory, and asking what a pointer is.
#include <algorithm>

#include "core/base/text.hpp"
#include "run/dry/calls/calls.hpp"

namespace gpuprobe::dry {
namespace {

// As on an H100, where it is the texture alignment.
constexpr Bytes kPitchAlignment = 512;

void allocate(Address* address, Allocation::Kind kind, std::size_t size, unsigned flags = 0) {
  gpu().streams.forbid_during_capture();
  gpu().memory.allocate(
      address,
      {.kind = kind, .size = to_bytes(size), .context = &gpu().contexts.current(), .flags = flags});
}

std::size_t allocate_rows(Address* address, std::size_t width, std::size_t height,
                          std::size_t depth) {
  const Bytes pitch = round_up(to_bytes(width), kPitchAlignment);
  allocate(address, Allocation::Kind::kDevice, volume({pitch, to_bytes(height), to_bytes(depth)}));
  return pitch;
}

void free_one_of(std::initializer_list<Allocation::Kind> kinds, Address address,
                 cudaError_t otherwise = cudaErrorInvalidValue) {
  if (address == 0) return;
  gpu().streams.forbid_during_capture();
  const Allocation* allocation = gpu().memory.find(address);
  require(allocation != nullptr && std::ranges::count(kinds, allocation->kind) > 0, otherwise);
  gpu().memory.free(address);
}

const Allocation& host_allocation_at(Address address) {
  const Allocation& allocation = required(gpu().memory.find(address));
  require(allocation.on_host());
  return allocation;
}

bool is_host_kind(const Allocation& allocation) {
  return allocation.kind >= Allocation::Kind::kPinned;
}

// `allocation` is null for memory that CUDA does not know.
void give_pointer_attribute(void* out, int attribute, Address address,
                            const Allocation* allocation) {
  const auto put = [&](auto value) {
    required(static_cast<decltype(value)*>(out)) =
        allocation != nullptr ? value : decltype(value){};
  };
  const Allocation known = allocation != nullptr ? *allocation : Allocation{};
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return put(known.context);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return put(is_host_kind(known) ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return put(address);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return put(known.on_host() ? address : 0);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return put(int{known.kind == Allocation::Kind::kManaged});
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return put(0);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return put(known.start);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return put(known.size);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      return put(known.pool);
    default:
      throw NotModelled{cat("of attribute ", attribute)};
  }
}

void add_pointer_calls(Calls& calls) {
  calls.add(
      "cuPointerGetAttribute",
      [](void* out, int attribute, Address address) {
        give_pointer_attribute(out, attribute, address, &required(gpu().memory.find(address)));
      },
      Needs::kDriver);
  calls.add(
      "cuPointerGetAttributes",
      [](unsigned count, const int* attributes, void** out, Address address) {
        for (unsigned i = 0; i < count; ++i) {
          give_pointer_attribute(out[i], attributes[i], address, gpu().memory.find(address));
        }
      },
      Needs::kDriver);
  calls.add(
      "cudaPointerGetAttributes",
      [](cudaPointerAttributes* attributes, void* pointer) {
        const Allocation* known = gpu().memory.find(reinterpret_cast<Address>(pointer));
        // Field by field, since the struct's size differs between runtimes.
        required(attributes).type = known == nullptr ? cudaMemoryTypeUnregistered
                                    : known->kind == Allocation::Kind::kManaged
                                        ? cudaMemoryTypeManaged
                                    : is_host_kind(*known) ? cudaMemoryTypeHost
                                                           : cudaMemoryTypeDevice;
        attributes->device = known != nullptr ? 0 : cudaInvalidDeviceId;
        attributes->devicePointer = known != nullptr ? pointer : nullptr;
        attributes->hostPointer = known == nullptr || known->on_host() ? pointer : nullptr;
      },
      Needs::kDriver);
  calls.add("cuMemGetAddressRange_v2", [](Address* start, std::size_t* size, Address address) {
    const Allocation* allocation = gpu().memory.find(address);
    require(allocation != nullptr, cudaErrorSymbolNotFound);
    give(start, allocation->start);
    give(size, allocation->size);
  });
  calls.add("cuMemHostGetDevicePointer_v2 cudaHostGetDevicePointer",
            [](Address* device, Address host) {
              host_allocation_at(host);
              required(device) = host;
            });
  calls.add("cuMemHostGetFlags cudaHostGetFlags", [](unsigned* flags, Address host) {
    required(flags) = host_allocation_at(host).flags;
  });
  // Hints, which change nothing that a program can see.
  calls.add(
      "cuPointerSetAttribute cuMemAdvise cuMemAdvise_v2 cuMemPrefetchAsync cuMemPrefetchAsync_v2 "
      "cudaMemAdvise cudaMemAdvise_v2 cudaMemPrefetchAsync cudaMemPrefetchAsync_v2",
      [] {});
}

}  // namespace

void add_allocation_calls(Calls& calls) {
  using enum Allocation::Kind;
  using Size = std::size_t;
  add_pointer_calls(calls);
  calls.add("cuMemGetInfo_v2 cudaMemGetInfo", [](Size* free, Size* total) {
    give(free, gpu().memory.free());
    give(total, gpu().card.total_memory());
  });
  calls.add("cuMemAlloc_v2 cudaMalloc",
            [](Address* address, Size size) { allocate(address, kDevice, size); });
  calls.add("cuMemAllocPitch_v2 cudaMallocPitch",
            [](Address* address, Size* pitch, Size width, Size height) {
              required(pitch) = allocate_rows(address, width, height, 1);
            });
  calls.add("cudaMalloc3D", [](cudaPitchedPtr* rows, cudaExtent extent) {
    required(rows) = {nullptr, 0, extent.width, extent.height};
    rows->pitch = allocate_rows(reinterpret_cast<Address*>(&rows->ptr), extent.width, extent.height,
                                extent.depth);
  });
  calls.add("cuMemAllocManaged cudaMallocManaged",
            [](Address* address, Size size) { allocate(address, kManaged, size); });
  calls.add("cuMemFree_v2 cudaFree", [](Address address) {
    free_one_of({kDevice, kPooled, kGraph, kManaged}, address);
  });

  calls.add("cuMemAllocHost_v2 cudaMallocHost",
            [](Address* address, Size size) { allocate(address, kPinned, size); });
  calls.add("cuMemHostAlloc cudaHostAlloc", [](Address* address, Size size, unsigned flags) {
    allocate(address, kPinned, size, flags);
  });
  calls.add("cuMemFreeHost cudaFreeHost", [](Address address) { free_one_of({kPinned}, address); });
  calls.add("cuMemHostRegister cuMemHostRegister_v2 cudaHostRegister",
            [](Address address, Size size, unsigned flags) {
              require(address != 0 && size > 0);
              require(gpu().memory.find(address) == nullptr, cudaErrorHostMemoryAlreadyRegistered);
              gpu().memory.reserve({.kind = kRegistered,
                                    .size = to_bytes(size),
                                    .start = address,
                                    .context = &gpu().contexts.current(),
                                    .flags = flags});
            });
  calls.add("cuMemHostUnregister cudaHostUnregister", [](Address address) {
    free_one_of({kRegistered}, address, cudaErrorHostMemoryNotRegistered);
  });
}

}  // namespace gpuprobe::dry
