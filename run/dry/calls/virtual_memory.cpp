// Reserving addresses, and mapping physical memory into them.
#include "run/dry/calls/calls.hpp"

namespace gpuprobe::dry {
namespace {

Bytes whole_pages(std::size_t size) {
  require(size > 0 && size % kMemoryPage == 0);
  return to_bytes(size);
}

Bytes reserved_pages(Address start, std::size_t size) {
  require(required(gpu().memory.find(start)).kind == Allocation::Kind::kReserved &&
          start % kMemoryPage == 0);
  gpu().memory.check_rows({start}, {whole_pages(size)}, false);
  return to_bytes(size);
}

}  // namespace

void add_virtual_memory_calls(Calls& calls) {
  using Size = std::size_t;
  using Physical = CUmemGenericAllocationHandle;
  constexpr Needs kDriver = Needs::kDriver;
  calls.add(
      "cuMemGetAllocationGranularity", [](Size* size) { required(size) = kMemoryPage; }, kDriver);
  // The address that the program may ask for is only a hint.
  calls.add(
      "cuMemAddressReserve",
      [](Address* start, Size size, Size alignment) {
        required(start) = gpu().memory.reserve({Allocation::Kind::kReserved, whole_pages(size)},
                                               std::max(kMemoryPage, to_bytes(alignment)));
      },
      kDriver);
  calls.add(
      "cuMemAddressFree",
      [](Address start, Size size) {
        reserved_pages(start, size);
        gpu().memory.free(start);
      },
      kDriver);
  calls.add(
      "cuMemCreate",
      [](Physical* physical, Size size, const CUmemAllocationProp* properties) {
        if (required(properties).location.type != CU_MEM_LOCATION_TYPE_DEVICE)
          throw NotModelled{"of host memory"};
        // Only a card that is part of an NVLink fabric has handles of the types after these.
        require(properties->requestedHandleTypes <= CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                cudaErrorNotSupported);
        required(physical) = gpu().memory.create_physical(whole_pages(size));
      },
      kDriver);
  calls.add(
      "cuMemRelease", [](Physical physical) { require(gpu().memory.ledger().release(physical)); },
      kDriver);
  calls.add(
      "cuMemMap",
      [](Address start, Size size, Size, Physical physical) {
        gpu().memory.ledger().map(start, reserved_pages(start, size), physical);
        gpu().memory.remap(start, to_bytes(size));
      },
      kDriver);
  calls.add(
      "cuMemUnmap",
      [](Address start, Size size) {
        gpu().memory.ledger().unmap(start, reserved_pages(start, size));
      },
      kDriver);
  calls.add(
      "cuMemSetAccess", [](Address start, Size size) { reserved_pages(start, size); }, kDriver);
  calls.add(
      "cuMemGetAccess",
      [](unsigned long long* access) { required(access) = CU_MEM_ACCESS_FLAGS_PROT_READWRITE; },
      kDriver);
}

}  // namespace gpuprobe::dry
