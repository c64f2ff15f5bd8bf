#include "run/guard/cupti/activity.hpp"

#include <atomic>
#include <cstdlib>

#include "run/guard/cupti/handover.hpp"

namespace gpuprobe::cupti {
namespace {

constexpr std::size_t kBufferBytes = 256 * 1024;

struct Reader {
  NextRecord next;
  KernelRecords::Sink sink;
};
// CUPTI's buffer callbacks take no pointer of the caller's.
std::atomic<const Reader*> reader;

void give_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(kBufferBytes));
  *size = *buffer != nullptr ? kBufferBytes : 0;
  *most_records = 0;
}

void take_buffer(CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t, std::size_t used) {
  const Reader& present = *reader.load();
  try {
    for (const KernelRecord* record = nullptr; present.next(buffer, used, &record) == kSuccess;) {
      // A kernel that was still running at a forced flush has no end.
      if (record->kind == kConcurrentKernel && record->end > record->start) present.sink(*record);
    }
  } catch (const std::bad_alloc&) {
    // The rest of this buffer's times are lost, and the program goes on.
  }
  std::free(buffer);
}

}  // namespace

KernelRecords::KernelRecords(void* library)
    : register_(original<RegisterBuffers>(library, "cuptiActivityRegisterCallbacks")),
      enable_(original<TurnActivity>(library, "cuptiActivityEnable")),
      disable_(original<TurnActivity>(library, "cuptiActivityDisable")),
      flush_(original<FlushActivity>(library, "cuptiActivityFlushAll")),
      next_(original<NextRecord>(library, "cuptiActivityGetNextRecord")) {}

bool KernelRecords::listen(Sink sink) const {
  if (!register_ || !enable_ || !disable_ || !flush_ || !next_) return false;
  reader = new Reader{next_, std::move(sink)};
  return register_(give_buffer, take_buffer) == kSuccess;
}

void KernelRecords::turn(bool on) const { (on ? enable_ : disable_)(kConcurrentKernel); }

void KernelRecords::flush(bool forced) const { flush_(forced ? 1 : 0); }

}  // namespace gpuprobe::cupti
