#include "run/guard/memory_calls.hpp"

#include "core/base/numbers.hpp"
#include "run/guard/failures.hpp"
#include "run/guard/memory.hpp"
#include "run/ledger/array_format.hpp"

namespace gpuprobe {
namespace {

using cupti::Call;
using Key = MemoryLedger::Key;

template <AllocationKind kKind>
void allocated(Guard& guard, const Call& call, CallState& state) {
  const auto [key, size] = call.arguments<Key*, std::size_t>();
  after_allocation(guard, call, state, {key, as_bytes(size), kKind});
}

void allocated_rows(Guard& guard, const Call& call, CallState& state) {
  const auto [key, pitch, width, height] =
      call.arguments<Key*, std::size_t*, std::size_t, std::size_t>();
  const Bytes row = as_bytes(call.succeeded() ? *pitch : width);
  after_allocation(guard, call, state, {key, saturating_multiply(row, as_bytes(height))});
}

void pool_created(Guard& guard, const Call&, void** pool, const CUmemPoolProps* properties) {
  guard.pool_locations[*pool] = properties->location;
}
void pool_destroyed(Guard& guard, const Call&, void* pool) { guard.pool_locations.erase(pool); }

void allocated_from_pool(Guard& guard, const Call& call, CallState& state) {
  const auto [key, size, pool] = call.arguments<Key*, std::size_t, void*>();
  AllocationCall allocation{key, as_bytes(size), AllocationKind::kPooled};
  if (const auto found = guard.pool_locations.find(pool); found != guard.pool_locations.end()) {
    if (found->second.type != CU_MEM_LOCATION_TYPE_DEVICE) return;
    allocation.device = found->second.id;
  }
  after_allocation(guard, call, state, allocation);
}

void created_physical(Guard& guard, const Call& call, CallState& state) {
  const auto [key, size, properties] =
      call.arguments<Key*, std::size_t, const CUmemAllocationProp*>();
  if (properties == nullptr || properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE) return;
  after_allocation(guard, call, state,
                   {key, as_bytes(size), AllocationKind::kPlain, properties->location.id});
}

// An address or a handle is unique in the process, and any context may free it.
template <class Change>
void in_every_ledger(Guard& guard, Change change) {
  for (const auto& [handle, context] : guard.contexts) {
    if (context) change(context->memory);
  }
}
void freed(Guard& guard, const Call&, Key key) {
  in_every_ledger(guard, [&](MemoryLedger& ledger) { ledger.release(key); });
}
void mapped(Guard& guard, const Call&, Key address, std::size_t size, std::size_t, Key handle) {
  in_every_ledger(guard,
                  [&](MemoryLedger& ledger) { ledger.map(address, as_bytes(size), handle); });
}
void unmapped(Guard& guard, const Call&, Key address, std::size_t size) {
  in_every_ledger(guard, [&](MemoryLedger& ledger) { ledger.unmap(address, as_bytes(size)); });
}
void retained(Guard& guard, const Call&, Key* handle) {
  in_every_ledger(guard, [&](MemoryLedger& ledger) { ledger.retain(*handle); });
}

void array_created(Guard& guard, const Call& call, CallState& state, const Key* key,
                   const CUDA_ARRAY3D_DESCRIPTOR& array, Count levels) {
  // These get their memory from cuMemCreate.
  if ((array.Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)) != 0) return;
  // None of the other formats has a channel of more than two bytes.
  const std::optional<Bytes> channel = channel_bytes(array.Format);
  const Dim3 extent{as_bytes(array.Width), as_bytes(array.Height), as_bytes(array.Depth)};
  const bool layered = (array.Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP)) != 0;
  after_allocation(
      guard, call, state,
      {key, array_bytes(extent, channel.value_or(2) * array.NumChannels, levels, layered),
       channel ? AllocationKind::kPlain : AllocationKind::kOptional});
}
void created_2d_array(Guard& guard, const Call& call, CallState& state) {
  const auto [key, array] = call.arguments<Key*, const CUDA_ARRAY_DESCRIPTOR*>();
  if (array == nullptr) return;
  array_created(guard, call, state, key,
                {array->Width, array->Height, 0, array->Format, array->NumChannels}, 1);
}
void created_3d_array(Guard& guard, const Call& call, CallState& state) {
  const auto [key, array] = call.arguments<Key*, const CUDA_ARRAY3D_DESCRIPTOR*>();
  if (array != nullptr) array_created(guard, call, state, key, *array, 1);
}
void created_mipmaps(Guard& guard, const Call& call, CallState& state) {
  const auto [key, array, levels] =
      call.arguments<Key*, const CUDA_ARRAY3D_DESCRIPTOR*, unsigned>();
  if (array != nullptr) array_created(guard, call, state, key, *array, levels);
}

void added_allocation_node(Guard& guard, const Call& call, CallState& state) {
  allocation_node_added(guard, call, state, call.pointer_at<4>());
}

void limit_set(Guard& guard, const Call& call, CallState& state) {
  const auto [limit, bytes] = call.arguments<CUlimit, std::size_t>();
  const auto& context = guard.context_of(call);
  if (!context || !call.succeeded()) return;
  if (limit == CU_LIMIT_MALLOC_HEAP_SIZE) context->memory.set_heap_limit(as_bytes(bytes));
  if (limit == CU_LIMIT_STACK_SIZE) {
    context->stack_limit_set = true;
    context->memory.set_stack_limit(as_bytes(bytes));
    // A kernel's next launch raises the limit again if it needs more.
    Repeats::forget_all();
  }
  memory_grew(guard, *context, context->memory.held(), called_name(call, state));
}

constexpr NamedHooks kMemoryCalls[] = {
    {"cuMemAlloc", {allocated<AllocationKind::kPlain>}},
    {"cuMemAllocPitch", {allocated_rows}},
    // The driver moves managed pages to the host when the card is full.
    {"cuMemAllocManaged", {allocated<AllocationKind::kOptional>}},
    {"cuMemFree", kOnSuccess<freed>},
    {"cuMemAllocAsync", {allocated<AllocationKind::kPooled>}},
    {"cuMemAllocFromPoolAsync", {allocated_from_pool}},
    {"cuMemFreeAsync", kOnSuccess<freed>},
    {"cuMemPoolCreate", kOnSuccess<pool_created>},
    {"cuMemPoolDestroy", kOnSuccess<pool_destroyed>},
    {"cuMemCreate", {created_physical}},
    {"cuMemMap", kOnSuccess<mapped>},
    {"cuMemUnmap", kOnSuccess<unmapped>},
    {"cuMemRetainAllocationHandle", kOnSuccess<retained>},
    {"cuMemRelease", kOnSuccess<freed>},
    {"cuArrayCreate", {created_2d_array}},
    {"cuArray3DCreate", {created_3d_array}},
    {"cuMipmappedArrayCreate", {created_mipmaps}},
    {"cuArrayDestroy", kOnSuccess<freed>},
    {"cuMipmappedArrayDestroy", kOnSuccess<freed>},
    {"cuGraphAddMemAllocNode", {added_allocation_node}},
    {"cuCtxSetLimit", {limit_set}},
};

}  // namespace

// A node takes its memory only while its graph needs it, so the ledger counts it as optional. The
// driver gives nodes that can share memory the same address, and the ledger then counts one.
void allocation_node_added(Guard& guard, const Call& call, CallState& state,
                           const void* parameters) {
  if (!call.succeeded()) return;
  const auto& node = *static_cast<const CUDA_MEM_ALLOC_NODE_PARAMS*>(parameters);
  const Key address = node.dptr;
  after_allocation(
      guard, call, state,
      {&address, as_bytes(node.bytesize), AllocationKind::kOptional, node.poolProps.location.id});
}

std::optional<Hooks> memory_hooks(std::string_view name) { return find_hooks(kMemoryCalls, name); }

}  // namespace gpuprobe
