#include "run/dry/gpu/streams.hpp"

#include <algorithm>

#include "run/dry/gpu/call.hpp"
#include "run/dry/gpu/gpu.hpp"

namespace gpuprobe::dry {
namespace {

[[noreturn]] void spoil(Capture& capture) {
  capture.invalidated = true;
  throw Failure{cudaErrorStreamCaptureUnsupported};
}

}  // namespace

CUstream Streams::create(unsigned flags, int priority) {
  return streams_.add({flags, std::clamp(priority, kGreatestPriority, 0), ++last_id_});
}

CUstream_st& Streams::at(CUstream stream) {
  if (stream == CU_STREAM_PER_THREAD || (stream == nullptr && this_call->per_thread_stream)) {
    thread_local CUstream own = create(0, 0);
    return *own;
  }
  return stream == nullptr || stream == CU_STREAM_LEGACY ? *legacy_ : streams_.at(stream);
}

void Streams::submit(CUstream stream, Work work) {
  CapturePoint& point = at(stream).point;
  const std::shared_ptr<Capture> capture = point.capture.lock();
  if (!capture) return perform(work);
  require(!capture->invalidated, cudaErrorStreamCaptureInvalidated);
  point.nodes = {gpu().graphs.add_node(capture->graph, point.nodes, std::move(work))};
}

void Streams::record(CUevent event, CUstream stream) {
  events.at(event).point = at(stream).point;
  if (!is_capturing(stream)) perform(EventRecordWork{event});
}

void Streams::wait(CUstream stream, CUevent event) {
  const CapturePoint& recorded = events.at(event).point;
  CapturePoint& point = at(stream).point;
  if (recorded.capture.expired()) return;
  if (point.capture.expired()) point = {recorded.capture};
  require(point.capture.lock() == recorded.capture.lock(), cudaErrorStreamCaptureMerge);
  for (CUgraphNode node : recorded.nodes) {
    if (std::ranges::count(point.nodes, node) == 0) point.nodes.push_back(node);
  }
}

void Streams::synchronize(const CapturePoint& point) {
  if (const std::shared_ptr<Capture> capture = point.capture.lock()) spoil(*capture);
  gpu().memory.host_waited();
}

void Streams::begin_capture(CUstream stream, CUgraph graph, CUstreamCaptureMode mode) {
  CUstream origin = &at(stream);
  require(origin != legacy_, cudaErrorStreamCaptureUnsupported);
  require(!is_capturing(stream), cudaErrorIllegalState);
  if (graph == nullptr) graph = gpu().graphs.graphs.add();
  origin->point = {captures_.emplace_back(std::make_shared<Capture>(
      Capture{graph, origin, mode, std::this_thread::get_id(), ++last_id_}))};
}

CUgraph Streams::end_capture(CUstream stream) {
  const std::shared_ptr<Capture> capture = at(stream).point.capture.lock();
  require(capture != nullptr, cudaErrorIllegalState);
  require(capture->origin == &at(stream), cudaErrorStreamCaptureUnmatched);
  std::erase(captures_, capture);
  require(!capture->invalidated, cudaErrorStreamCaptureInvalidated);
  return capture->graph;
}

void Streams::forbid_during_capture() {
  const CUstreamCaptureMode mode = this_threads_capture_mode();
  if (mode == CU_STREAM_CAPTURE_MODE_RELAXED) return;
  for (const std::shared_ptr<Capture>& capture : captures_) {
    const bool forbidden =
        capture->thread == std::this_thread::get_id()
            ? capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED
            : capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL && mode == capture->mode;
    if (forbidden) spoil(*capture);
  }
}

CUstreamCaptureMode& Streams::this_threads_capture_mode() {
  thread_local CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  return mode;
}

}  // namespace gpuprobe::dry
