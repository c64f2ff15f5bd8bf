// Allocations, and the account of them.
#include "run/dry/gpu/device_memory.hpp"

#include <sys/mman.h>

#include "core/base/text.hpp"
#include "core/rules/check.hpp"
#include "core/rules/codes.hpp"
#include "run/dry/gpu/call.hpp"
#include "run/dry/gpu/gpu.hpp"

namespace gpuprobe::dry {
namespace {

using Kind = Allocation::Kind;

// Absent for what takes no room on the card.
std::optional<AllocationKind> counted_as(Kind kind) {
  if (kind == Kind::kDevice) return AllocationKind::kPlain;
  if (kind == Kind::kPooled || kind == Kind::kGraph) return AllocationKind::kPooled;
  return kind == Kind::kManaged ? std::optional(AllocationKind::kOptional) : std::nullopt;
}

// Device addresses cannot be read or written, as in a real process.
Address map_addresses(Bytes size, Bytes alignment, bool usable) {
  const Bytes padded = saturating_add(size, alignment - 1);
  void* memory = mmap(nullptr, padded, usable ? PROT_READ | PROT_WRITE : PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(memory != MAP_FAILED, cudaErrorMemoryAllocation);
  return round_up(reinterpret_cast<Bytes>(memory), alignment);
}

}  // namespace

void DeviceMemory::doubt_room() const {
  const std::optional<Range>& room = account_.available();
  witness().doubt(room ? cat("the program may not fit in the card's memory, of which ",
                             size_text(room->low), " to ", size_text(room->high),
                             " is left by a context")
                       : "the card's memory is not known: name a model, and not an architecture");
}

void DeviceMemory::admit(const ProgramMemory& memory, const void* output, Bytes size) {
  if (account_.fits(memory) != Verdict::kOk) {
    const CheckResult result = check_launch(card_, {}, {.memory = memory}, {.describe = false});
    if (result.verdict == Verdict::kFails) {
      if (output != nullptr) failure_ = {output, size, this_call->name};
      witness().refuse_call(result, this_call->name);
      throw Failure{cudaErrorMemoryAllocation};
    }
    if (result.verdict == Verdict::kUnknown) doubt_room();
  }
  // A second try, as with a smaller size or after freeing a cache.
  if (failure_ && (output == failure_->output || size >= failure_->size)) {
    failure_.reset();
    witness().recovered();
  }
}

void DeviceMemory::count(const Allocation& allocation) {
  const std::optional<AllocationKind> kind = counted_as(allocation.kind);
  if (!kind) return;
  ledger_.allocate(allocation.start, allocation.size, *kind);
  if (CUmemoryPool pool = pools.find(allocation.pool)) {
    pool->most_used = std::max(pool->most_used, pool->used += allocation.size);
  }
  note_peak();
}

void DeviceMemory::allocate(Address* address, Allocation allocation, Bytes alignment) {
  required(address) = 0;
  if (allocation.size == 0) return require(this_call->api != Api::kDriver);
  if (const std::optional<AllocationKind> kind = counted_as(allocation.kind)) {
    admit(ledger_.held_with(allocation.size, *kind), address, allocation.size);
  }
  *address = reserve(allocation, alignment);
  count(allocations_.at(*address));
}

Address DeviceMemory::reserve(Allocation allocation, Bytes alignment) {
  if (allocation.kind != Kind::kRegistered) {
    allocation.start = map_addresses(allocation.size, alignment, allocation.on_host());
  }
  allocations_.emplace(allocation.start, allocation);
  return allocation.start;
}

void DeviceMemory::commit(Address graph_allocation) {
  const Allocation& allocation = required(find(graph_allocation));
  ledger_.release(graph_allocation);
  admit(ledger_.held_with(allocation.size, AllocationKind::kPooled), nullptr, allocation.size);
  count(allocation);
}

void DeviceMemory::free(Address address) {
  const auto found = allocations_.find(address);
  require(found != allocations_.end());
  const Allocation allocation = found->second;
  ledger_.release(address);
  contents_.forget(address, allocation.size);
  if (allocation.kind == Kind::kGraph) return;
  if (CUmemoryPool pool = pools.find(allocation.pool)) pool->used -= allocation.size;
  if (allocation.on_host() && allocation.reachable_since) --exposed_on_host_;
  if (allocation.kind != Kind::kRegistered)
    munmap(reinterpret_cast<void*>(address), allocation.size);
  allocations_.erase(found);
}

Allocation* DeviceMemory::find(Address address) {
  const auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return nullptr;
  Allocation& allocation = std::prev(after)->second;
  return address - allocation.start < static_cast<Address>(allocation.size) ? &allocation : nullptr;
}

std::uint64_t DeviceMemory::create_physical(Bytes size) {
  admit(ledger_.held_with(size), nullptr, size);
  // Small numbers, which no address has.
  ledger_.allocate(++last_physical_, size);
  note_peak();
  return last_physical_;
}

void DeviceMemory::add_module(CUmodule module, Bytes globals) {
  ProgramMemory memory = ledger_.held();
  memory.module_globals = saturating_add(memory.module_globals, globals);
  admit(memory, nullptr, 0);
  ledger_.add_module(module, globals);
  note_peak();
}

void DeviceMemory::add_context(CUcontext context) {
  const Bytes size = account_.context().low;
  admit(ledger_.held_with(size), nullptr, size);
  ledger_.allocate(reinterpret_cast<Address>(context), size);
  witness().unchecked("each context after the first is counted at its smallest size");
  note_peak();
}

void DeviceMemory::free_context(CUcontext context, bool was_the_last) {
  std::vector<Address> owned;
  for (const auto& [start, allocation] : allocations_) {
    if (allocation.context == context) owned.push_back(start);
  }
  for (const Address start : owned) free(start);
  ledger_.release(reinterpret_cast<Address>(context));
  if (was_the_last) ledger_.set_stack_limit(kDefaultStack);
}

void DeviceMemory::set_stack_limit(Bytes bytes) {
  require(bytes < kRefusedStack);
  ProgramMemory memory = ledger_.held();
  memory.stack = round_up(bytes, kStackAlignment);
  admit(memory, nullptr, 0);
  ledger_.set_stack_limit(*memory.stack);
  note_peak();
}

void DeviceMemory::note_peak() const {
  witness().journal().note_memory(ledger_.held());
  witness().flush();
}

Bytes DeviceMemory::free() const {
  const Bytes total = gpu().card.total_memory();
  const Bytes available =
      account_.available() ? account_.available()->low : total - account_.context().high;
  ProgramMemory memory = ledger_.held();
  memory.reclaimable = 0;
  return std::max<Bytes>(0, available - account_.needed(memory).high - kUnusableMemory);
}

void DeviceMemory::report_null_pointer(std::string subject, std::optional<Launch> launch) {
  if (!failure_) return;
  witness().report(
      {.finding = {.code = code_text(FindingCode::kUncheckedAllocation),
                   .message = "the program uses the null pointer from an allocation that failed",
                   .requested = failure_->size,
                   .limit = account_.allocatable(ledger_.held()).low,
                   .fix = cat("allocate less, and check what ", failure_->call, " returns"),
                   .unit = "bytes",
                   .why = cat(failure_->call, " found no room for ", size_text(failure_->size))},
       .subject = std::move(subject),
       .launch = std::move(launch)});
}

}  // namespace gpuprobe::dry
