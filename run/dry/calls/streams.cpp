// Streams, events and stream capture.
#include "run/dry/calls/calls.hpp"

namespace gpuprobe::dry {
namespace {

Streams& streams() { return gpu().streams; }

// Slow enough that a benchmark which fills a fixed time makes few launches.
constexpr float kMillisecondsPerKernel = 10;
constexpr float kLeastMilliseconds = 0.01F;

float elapsed_between(const CUevent_st& start, const CUevent_st& end) {
  require(((start.flags | end.flags) & CU_EVENT_DISABLE_TIMING) == 0,
          cudaErrorInvalidResourceHandle);
  if (!start.recorded || !end.recorded) throw Failure{cudaErrorInvalidResourceHandle};
  witness().timed();
  return kLeastMilliseconds +
         kMillisecondsPerKernel * static_cast<float>(*end.recorded - *start.recorded);
}

void describe_capture(CUstream stream, int* status, unsigned long long* id, CUgraph* graph,
                      const CUgraphNode** nodes, std::size_t* count) {
  const CapturePoint& point = streams().at(stream).point;
  const std::shared_ptr<Capture> capture = point.capture.lock();
  required(status) = !capture               ? CU_STREAM_CAPTURE_STATUS_NONE
                     : capture->invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                            : CU_STREAM_CAPTURE_STATUS_ACTIVE;
  give(id, capture ? capture->id : 0);
  give(graph, capture ? capture->graph : nullptr);
  give(nodes, capture ? point.nodes.data() : nullptr);
  give(count, capture ? point.nodes.size() : 0);
}

void update_capture(CUstream stream, std::span<const CUgraphNode> nodes, unsigned flags) {
  require(streams().is_capturing(stream), cudaErrorIllegalState);
  std::vector<CUgraphNode> updated(nodes.begin(), nodes.end());
  std::vector<CUgraphNode>& present = streams().at(stream).point.nodes;
  if (flags == CU_STREAM_ADD_CAPTURE_DEPENDENCIES)
    updated.insert(updated.end(), present.begin(), present.end());
  present = std::move(updated);
}

void add_event_calls(Calls& calls) {
  calls.add("cudaEventCreate", [](CUevent* event) { required(event) = streams().events.add(); });
  calls.add("cuEventCreate cudaEventCreateWithFlags", [](CUevent* event, unsigned flags) {
    required(event) = streams().events.add({flags});
  });
  calls.add(
      "cuEventDestroy cuEventDestroy_v2 cudaEventDestroy",
      [](CUevent event) { streams().events.erase(event); }, Needs::kDriver);
  calls.add("cuEventRecord cudaEventRecord",
            [](CUevent event, CUstream stream) { streams().record(event, stream); });
  calls.add("cuEventRecordWithFlags cudaEventRecordWithFlags",
            [](CUevent event, CUstream stream, unsigned flags) {
              if (flags == CU_EVENT_RECORD_DEFAULT) return streams().record(event, stream);
              streams().submit(stream, EventRecordWork{&streams().events.at(event)});
            });
  calls.add("cuEventQuery cuEventSynchronize cudaEventQuery cudaEventSynchronize",
            [](CUevent event) { streams().synchronize(streams().events.at(event).point); });
  calls.add("cuEventElapsedTime cuEventElapsedTime_v2 cudaEventElapsedTime cudaEventElapsedTime_v2",
            [](float* milliseconds, CUevent start, CUevent end) {
              required(milliseconds) =
                  elapsed_between(streams().events.at(start), streams().events.at(end));
            });
  calls.add("cuStreamWaitEvent cudaStreamWaitEvent",
            [](CUstream stream, CUevent event) { streams().wait(stream, event); });
}

void add_capture_calls(Calls& calls) {
  using Id = unsigned long long;
  calls.add("cuStreamBeginCapture_v2 cudaStreamBeginCapture",
            [](CUstream stream, CUstreamCaptureMode mode) {
              streams().begin_capture(stream, nullptr, mode);
            });
  calls.add("cuStreamBeginCaptureToGraph cudaStreamBeginCaptureToGraph",
            [](CUstream stream, CUgraph graph, const CUgraphNode* nodes, const void*,
               std::size_t count, CUstreamCaptureMode mode) {
              streams().begin_capture(stream, &gpu().graphs.graphs.at(graph), mode);
              update_capture(stream, {nodes, count}, CU_STREAM_SET_CAPTURE_DEPENDENCIES);
            });
  calls.add("cuStreamEndCapture cudaStreamEndCapture", [](CUstream stream, CUgraph* graph) {
    give(graph, nullptr);
    give(graph, streams().end_capture(stream));
  });
  calls.add(
      "cuThreadExchangeStreamCaptureMode cudaThreadExchangeStreamCaptureMode",
      [](CUstreamCaptureMode* mode) {
        std::swap(required(mode), Streams::this_threads_capture_mode());
      },
      Needs::kDriver);
  calls.add("cuStreamIsCapturing cudaStreamIsCapturing", [](CUstream stream, int* status) {
    describe_capture(stream, status, nullptr, nullptr, nullptr, nullptr);
  });
  calls.add("cuStreamGetCaptureInfo cudaStreamGetCaptureInfo@12",
            [](CUstream stream, int* status, Id* id) {
              describe_capture(stream, status, id, nullptr, nullptr, nullptr);
            });
  calls.add("cuStreamGetCaptureInfo_v2 cudaStreamGetCaptureInfo_v2",
            [](CUstream stream, int* status, Id* id, CUgraph* graph, const CUgraphNode** nodes,
               std::size_t* count) { describe_capture(stream, status, id, graph, nodes, count); });
  calls.add("cuStreamGetCaptureInfo_v3 cudaStreamGetCaptureInfo_v3 cudaStreamGetCaptureInfo",
            [](CUstream stream, int* status, Id* id, CUgraph* graph, const CUgraphNode** nodes,
               const void** edges, std::size_t* count) {
              describe_capture(stream, status, id, graph, nodes, count);
              // Eight bytes of 0 describe an ordinary edge.
              thread_local std::vector<std::uint64_t> ordinary;
              ordinary.resize(streams().at(stream).point.nodes.size());
              give(edges, ordinary.data());
            });
  calls.add("cuStreamUpdateCaptureDependencies cudaStreamUpdateCaptureDependencies@12",
            [](CUstream stream, CUgraphNode* nodes, std::size_t count, unsigned flags) {
              update_capture(stream, {nodes, count}, flags);
            });
  calls.add(
      "cuStreamUpdateCaptureDependencies_v2 cudaStreamUpdateCaptureDependencies_v2 "
      "cudaStreamUpdateCaptureDependencies",
      [](CUstream stream, CUgraphNode* nodes, const void*, std::size_t count, unsigned flags) {
        update_capture(stream, {nodes, count}, flags);
      });
}

}  // namespace

void add_stream_calls(Calls& calls) {
  add_event_calls(calls);
  add_capture_calls(calls);
  calls.add("cudaStreamCreate",
            [](CUstream* stream) { required(stream) = streams().create(0, 0); });
  calls.add("cuStreamCreate cudaStreamCreateWithFlags", [](CUstream* stream, unsigned flags) {
    required(stream) = streams().create(flags, 0);
  });
  calls.add("cuStreamCreateWithPriority cudaStreamCreateWithPriority",
            [](CUstream* stream, unsigned flags, int priority) {
              required(stream) = streams().create(flags, priority);
            });
  calls.add(
      "cuStreamDestroy cuStreamDestroy_v2 cudaStreamDestroy",
      [](CUstream stream) { streams().destroy(stream); }, Needs::kDriver);
  calls.add("cuStreamQuery cuStreamSynchronize cudaStreamQuery cudaStreamSynchronize",
            [](CUstream stream) { streams().synchronize(streams().at(stream).point); });
  calls.add("cuStreamGetFlags cudaStreamGetFlags",
            [](CUstream stream, unsigned* flags) { required(flags) = streams().at(stream).flags; });
  calls.add("cuStreamGetPriority cudaStreamGetPriority", [](CUstream stream, int* priority) {
    required(priority) = streams().at(stream).priority;
  });
  calls.add("cuStreamGetId cudaStreamGetId", [](CUstream stream, unsigned long long* id) {
    required(id) = streams().at(stream).id;
  });
  calls.add("cuStreamGetDevice cudaStreamGetDevice",
            [](CUstream, int* device) { required(device) = 0; });
  calls.add("cuStreamGetCtx",
            [](CUstream, CUcontext* context) { required(context) = &gpu().contexts.current(); });
  calls.add("cuStreamGetCtx_v2", [](CUstream, CUcontext* context, void** green) {
    give(context, &gpu().contexts.current());
    give(green, nullptr);
  });
  calls.add("cuStreamSetAttribute cudaStreamSetAttribute",
            [](CUstream stream, int id, const CUstreamAttrValue* value) {
              streams().at(stream).attributes[id] = required(value);
            });
  calls.add("cuStreamGetAttribute cudaStreamGetAttribute",
            [](CUstream stream, int id, CUstreamAttrValue* value) {
              required(value) = streams().at(stream).attributes[id];
            });
  calls.add("cuStreamCopyAttributes cudaStreamCopyAttributes",
            [](CUstream target, CUstream source) {
              streams().at(target).attributes = streams().at(source).attributes;
            });
  calls.add("cuStreamAttachMemAsync cudaStreamAttachMemAsync",
            [](CUstream stream) { streams().at(stream); });
  calls.add("cuLaunchHostFunc cudaLaunchHostFunc",
            [](CUstream stream, CUhostFn function, void* data) {
              require(function != nullptr);
              streams().submit(stream, HostWork{function, data});
            });
  calls.add("cuStreamAddCallback cudaStreamAddCallback",
            [](CUstream stream, CUstreamCallback callback, void* data) {
              require(callback != nullptr);
              streams().synchronize(streams().at(stream).point);
              callback(stream, CUDA_SUCCESS, data);
            });
}

}  // namespace gpuprobe::dry
