#pragma once

#include "run/guard/guard.hpp"

// Keeps each context's memory ledger, and under --as holds it against the card.
namespace gpuprobe {

// Absent during a stream capture, which the question could disturb.
std::optional<Bytes> free_memory(const Guard& guard, const Context& context);

struct AllocationCall {
  // The address or handle. It is read only if the call succeeded.
  const MemoryLedger::Key* key = nullptr;
  Bytes bytes = 0;
  AllocationKind kind = AllocationKind::kPlain;
  // Absent for the device of the call's context.
  std::optional<CUdevice> device;
};
void after_allocation(Guard& guard, const cupti::Call& call, CallState& state,
                      const AllocationCall& allocation);

// The context now needs `needed`, because of `subject`: a CUDA call or a kernel.
void memory_grew(Guard& guard, Context& context, const ProgramMemory& needed,
                 std::string_view subject);

}  // namespace gpuprobe
