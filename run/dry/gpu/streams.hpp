#pragma once

#include <thread>

#include "run/dry/gpu/handles.hpp"
#include "run/dry/gpu/work.hpp"

namespace gpuprobe::dry {

constexpr int kGreatestPriority = -5;

// A graph that is being captured, from one stream and those that have joined it.
struct Capture {
  CUgraph graph;
  CUstream origin;
  CUstreamCaptureMode mode;
  std::thread::id thread;
  unsigned long long id;
  bool invalidated = false;
};

// Where in a capture a stream or an event stands.
struct CapturePoint {
  std::weak_ptr<Capture> capture;
  // What the next node would depend on.
  std::vector<CUgraphNode> nodes;
};

}  // namespace gpuprobe::dry

struct CUstream_st {
  unsigned flags = 0;
  int priority = 0;
  unsigned long long id = 0;
  gpuprobe::dry::CapturePoint point;
  std::map<int, CUstreamAttrValue> attributes;
};

struct CUevent_st {
  unsigned flags = 0;
  std::optional<gpuprobe::dry::Epoch> recorded;
  gpuprobe::dry::CapturePoint point;
};

namespace gpuprobe::dry {

// Streams, events and captures. Not thread-safe.
class Streams {
 public:
  Handles<CUevent_st> events;

  CUstream create(unsigned flags, int priority);
  void destroy(CUstream stream) { streams_.erase(stream); }
  // Takes the default streams' handles too.
  CUstream_st& at(CUstream stream);

  bool is_capturing(CUstream stream) {
    return !captures_.empty() && !at(stream).point.capture.expired();
  }
  // Performs the work, or adds it to the graph that the stream is capturing.
  void submit(CUstream stream, Work work);
  void record(CUevent event, CUstream stream);
  void wait(CUstream stream, CUevent event);
  // The host waits for a stream or an event, which is an error within a capture.
  void synchronize(const CapturePoint& point);

  void begin_capture(CUstream stream, CUgraph graph, CUstreamCaptureMode mode);
  CUgraph end_capture(CUstream stream);
  // For calls such as cudaMalloc, which spoil a capture unless its mode allows them.
  void forbid_during_capture();
  static CUstreamCaptureMode& this_threads_capture_mode();

 private:
  Handles<CUstream_st> streams_;
  unsigned long long last_id_ = 0;
  CUstream legacy_ = create(0, 0);
  std::vector<std::shared_ptr<Capture>> captures_;
};

}  // namespace gpuprobe::dry
