#pragma once

#include "core/rules/memory_account.hpp"
#include "run/dry/gpu/handles.hpp"
#include "run/dry/gpu/work.hpp"
#include "run/ledger/memory_ledger.hpp"

// The counts of a pool, whose memory is taken from the card as it is allocated.
struct CUmemPoolHandle_st {
  gpuprobe::Bytes used = 0;
  gpuprobe::Bytes most_used = 0;
  // By CUmemPool_attribute, where the program has set them.
  std::map<int, std::uint64_t> settings;
};

namespace gpuprobe::dry {

// A size from the program, which may be a negative number in disguise.
constexpr Bytes to_bytes(std::uint64_t size) {
  return static_cast<Bytes>(std::min<std::uint64_t>(size, kUnbounded));
}

struct Allocation {
  enum class Kind {
    kDevice,
    kPooled,
    // A graph's, which keeps its address between launches.
    kGraph,
    // A module's variable, which the account counts with its module.
    kVariable,
    kConstant,
    // From cuMemAddressReserve. The account counts what is mapped into it.
    kReserved,
    // The host can use the rest, and so they are real memory.
    kManaged,
    kPinned,
    kRegistered,
  };

  Kind kind = Kind::kDevice;
  Bytes size = 0;
  Address start = 0;
  CUcontext context = nullptr;
  CUmemoryPool pool = nullptr;
  unsigned flags = 0;
  // Once a kernel has had its address, any later kernel may find that address again.
  std::optional<Epoch> reachable_since;

  bool on_host() const { return kind >= Kind::kManaged; }
};

// The card's memory: what is allocated, what that holds, and whether it all fits. Not thread-safe.
class DeviceMemory {
 public:
  explicit DeviceMemory(const Profile& card) : card_(card), account_(card) {}

  Handles<CUmemPoolHandle_st, cudaErrorInvalidValue> pools;
  CUmemoryPool default_pool = pools.add();
  CUmemoryPool current_pool = default_pool;

  // Sets *address. Fails if the card surely has no room, and is a doubt if it may have none.
  void allocate(Address* address, Allocation allocation, Bytes alignment = 1);
  // For the kinds that take no room of their own, or none yet.
  Address reserve(Allocation allocation, Bytes alignment = 1);
  void commit(Address graph_allocation);
  void free(Address address);
  // Null for an address that no allocation holds.
  Allocation* find(Address address);

  // Physical memory for cuMemMap. Returns its handle.
  std::uint64_t create_physical(Bytes size);
  MemoryLedger& ledger() { return ledger_; }
  // What is mapped there from now on is not known.
  void remap(Address start, Bytes size) { contents_.lose(start, size); }

  // Fails if the card has no room for a module's variables.
  void add_module(CUmodule module, Bytes globals);
  void add_context(CUcontext context);
  void free_context(CUcontext context, bool was_the_last);
  Bytes stack_limit() const { return ledger_.held().stack.value_or(kDefaultStack); }
  void set_stack_limit(Bytes bytes);
  void set_heap_limit(Bytes bytes) { ledger_.set_heap_limit(bytes); }
  // Tells the witness of the account's present state.
  void note_peak() const;
  // Tells it that the program may not fit.
  void doubt_room() const;
  // What is sure to be free.
  Bytes free() const;

  // Whether an allocation has failed, and the program has shown no sign of noticing.
  bool has_unnoticed_failure() const { return failure_.has_value(); }
  void failure_was_noticed() { failure_.reset(); }
  // Reports that `subject` was given the null pointer which that allocation left.
  void report_null_pointer(std::string subject, std::optional<Launch> launch = {});

  // Fails unless the rows lie within one allocation. Any other address is the host's, if allowed.
  void check_rows(const Rows& rows, const Box& box, bool may_be_on_host);
  void copy(const CopyWork& work);
  void fill(const FillWork& work);
  // A variable's first bytes, as its module gives them.
  void initialise(Address start, std::string_view bytes) {
    copy_row(start, reinterpret_cast<Address>(bytes.data()), std::ssize(bytes));
  }

  // Kernels can now reach the allocation that holds this address, if there is one.
  void expose(Address address);
  void expose_pointers_in(std::string_view bytes);
  void expose_all();
  void kernel_ran();
  Epoch epoch() const { return contents_.epoch(); }
  // The host has waited for the GPU, and can now read what kernels wrote to memory that it shares.
  void host_waited();

 private:
  struct FailedAllocation {
    const void* output;
    Bytes size;
    std::string call;
  };

  // Fails if the card surely has no room for this.
  void admit(const ProgramMemory& memory, const void* output, Bytes size);
  void count(const Allocation& allocation);
  void copy_row(Address target, Address source, Bytes size);

  const Profile& card_;
  const GpuMemory account_;
  MemoryLedger ledger_;
  std::map<Address, Allocation> allocations_;
  Contents contents_;
  std::uint64_t last_physical_ = 0;
  std::optional<FailedAllocation> failure_;
  Count exposed_on_host_ = 0;
  bool host_memory_written_ = false;
};

}  // namespace gpuprobe::dry
