#pragma once

#include <variant>

#include "run/dry/gpu/contents.hpp"
#include "run/dry/gpu/status.hpp"
#include "run/ledger/launch_shape.hpp"

// What a stream or a graph can be given to do. Each was checked when it was made.
namespace gpuprobe::dry {

// Rows of memory, in layers. A plain copy has one row.
struct Rows {
  Address start = 0;
  Bytes pitch = 0;
  Bytes layer_pitch = 0;
};

// The size of a copy or a fill: x counts bytes, y rows and z layers.
using Box = Dim3;

struct KernelWork {
  CUfunction function = nullptr;
  LaunchShape shape;
  // Laid out as the kernel takes them. Empty if that layout is not known.
  std::string arguments;
};
struct CopyWork {
  Rows target;
  Rows source;
  Box box;
};
struct FillWork {
  Rows target;
  Box box;
  std::string pattern;
};
struct HostWork {
  CUhostFn function = nullptr;
  void* data = nullptr;
};
struct ChildGraphWork {
  CUgraph graph = nullptr;
};
struct EventRecordWork {
  CUevent event = nullptr;
};
struct EventWaitWork {
  CUevent event = nullptr;
};
struct AllocateWork {
  Address address = 0;
};
struct FreeWork {
  Address address = 0;
};

// In the order of CUgraphNodeType. The two empty places are those of external semaphores.
using Work = std::variant<KernelWork, CopyWork, FillWork, HostWork, ChildGraphWork, std::monostate,
                          EventWaitWork, EventRecordWork, std::true_type, std::false_type,
                          AllocateWork, FreeWork>;

// Does it at once: nothing takes time in a dry run.
void perform(const Work& work);

}  // namespace gpuprobe::dry
