#include "run/dry/gpu/work.hpp"

#include "run/dry/gpu/gpu.hpp"
#include "run/dry/gpu/launches.hpp"

namespace gpuprobe::dry {
namespace {

struct Performer {
  void operator()(const KernelWork& work) const { run_kernel(work); }
  void operator()(const CopyWork& work) const { gpu().memory.copy(work); }
  void operator()(const FillWork& work) const { gpu().memory.fill(work); }
  void operator()(const HostWork& work) const {
    gpu().memory.host_waited();
    work.function(work.data);
  }
  void operator()(const ChildGraphWork& work) const {
    for (CUgraphNode node : gpu().graphs.in_order(work.graph)) perform(node->work);
  }
  void operator()(const EventRecordWork& work) const {
    if (CUevent event = gpu().streams.events.find(work.event))
      event->recorded = gpu().memory.epoch();
  }
  void operator()(const AllocateWork& work) const { gpu().memory.commit(work.address); }
  void operator()(const FreeWork& work) const { gpu().memory.free(work.address); }
  void operator()(const auto&) const {}
};

}  // namespace

void perform(const Work& work) { std::visit(Performer{}, work); }

}  // namespace gpuprobe::dry
