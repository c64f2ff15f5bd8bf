// The part of DeviceMemory that follows data: copies, fills, and what kernels can reach.
#include <cstring>

#include "core/kernel/byte_source.hpp"
#include "run/dry/gpu/call.hpp"
#include "run/dry/gpu/gpu.hpp"

namespace gpuprobe::dry {
namespace {

// A table of pointers is small. Weights are not, and searching them would take as long as a copy.
constexpr std::size_t kSearchedForPointers = kMiB;

Bytes span_of(const Rows& rows, const Box& box) {
  return saturating_add(saturating_add(saturating_multiply(box.z - 1, rows.layer_pitch),
                                       saturating_multiply(box.y - 1, rows.pitch)),
                        box.x);
}

bool is_one_piece(const Rows& rows, const Box& box) { return span_of(rows, box) == volume(box); }

// Calls visit(y, z) for each row.
template <class Visit>
void each_row(const Box& box, Visit visit) {
  for (Count z = 0; z < box.z; ++z) {
    for (Count y = 0; y < box.y; ++y) visit(y, z);
  }
}

Address row_at(const Rows& rows, Count y, Count z) {
  return rows.start + y * rows.pitch + z * rows.layer_pitch;
}

}  // namespace

void DeviceMemory::check_rows(const Rows& rows, const Box& box, bool may_be_on_host) {
  if (volume(box) == 0) return;
  require(box.y == 1 || rows.pitch >= box.x, cudaErrorInvalidPitchValue);
  if (const Allocation* allocation = find(rows.start)) {
    const auto offset = static_cast<Bytes>(rows.start - allocation->start);
    return require(span_of(rows, box) <= allocation->size - offset);
  }
  const bool is_null =
      rows.start == 0 || (!may_be_on_host && failure_ && to_bytes(rows.start) < failure_->size);
  if (is_null) report_null_pointer(this_call->name);
  require(may_be_on_host && !is_null);
}

void DeviceMemory::copy_row(Address target, Address source, Bytes size) {
  const auto on_device = [&](Address address) {
    const Allocation* allocation = find(address);
    return allocation != nullptr && !allocation->on_host() ? allocation : nullptr;
  };
  auto* const host_target = reinterpret_cast<char*>(target);
  if (const Allocation* from = on_device(source)) {
    const Contents::Range range{source, size, from->reachable_since};
    if (on_device(target) != nullptr) return contents_.copy(target, range);
    const Contents::Doubt doubt = contents_.read(range, host_target);
    if (doubt == Contents::Doubt::kNone) return;
    return witness().read_data(doubt == Contents::Doubt::kNotKept
                                   ? "device data that was too large to keep"
                                   : "device data that a kernel may have written");
  }
  if (find(source) != nullptr && find(source)->reachable_since) host_waited();
  const std::string_view bytes(reinterpret_cast<const char*>(source), size);
  if (on_device(target) == nullptr)
    return void(std::memmove(host_target, bytes.data(), bytes.size()));
  expose_pointers_in(bytes.substr(0, kSearchedForPointers));
  contents_.write(target, bytes);
}

void DeviceMemory::copy(const CopyWork& work) {
  const auto& [target, source, box] = work;
  if (volume(box) == 0) return;
  if (is_one_piece(target, box) && is_one_piece(source, box)) {
    return copy_row(target.start, source.start, volume(box));
  }
  each_row(box, [&](Count y, Count z) {
    copy_row(row_at(work.target, y, z), row_at(work.source, y, z), work.box.x);
  });
}

void DeviceMemory::fill(const FillWork& work) {
  const Allocation* allocation = find(work.target.start);
  if (allocation == nullptr) return;
  const Box box = is_one_piece(work.target, work.box) ? Box{volume(work.box)} : work.box;
  each_row(box, [&](Count y, Count z) {
    const Address row = row_at(work.target, y, z);
    contents_.fill(row, box.x, work.pattern);
    if (allocation->on_host()) contents_.read({row, box.x}, reinterpret_cast<char*>(row));
  });
}

void DeviceMemory::expose(Address address) {
  Allocation* allocation = find(address);
  if (allocation == nullptr || allocation->reachable_since) return;
  if (allocation->kind == Allocation::Kind::kConstant) return;
  allocation->reachable_since = epoch();
  exposed_on_host_ += allocation->on_host();
}

void DeviceMemory::expose_pointers_in(std::string_view bytes) {
  if (allocations_.empty()) return;
  const Address lowest = allocations_.begin()->first;
  const Allocation& last = allocations_.rbegin()->second;
  const Address span = last.start + last.size - lowest;
  for (std::size_t at = 0; at + sizeof(Address) <= bytes.size(); at += sizeof(Address)) {
    if (const auto word = load<Address>(bytes, at); word - lowest < span) expose(word);
  }
}

void DeviceMemory::expose_all() {
  for (const auto& [start, allocation] : allocations_) expose(start);
}

void DeviceMemory::kernel_ran() {
  contents_.kernel_ran();
  host_memory_written_ |= exposed_on_host_ > 0;
}

void DeviceMemory::host_waited() {
  if (!std::exchange(host_memory_written_, false)) return;
  witness().read_data("managed or mapped memory that a kernel may have written");
}

}  // namespace gpuprobe::dry
