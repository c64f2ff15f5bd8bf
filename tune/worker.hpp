#pragma once

#include "tune/job.hpp"

// The child process that holds the CUDA context, so that a candidate which faults or hangs takes
// only the child with it. It reads one order on each line of its input and writes one reply.
namespace gpuprobe {

// Set one of `job`, `prepare`, `run` and `time`.
struct WorkerOrder {
  // The first order. The reply has the GPU.
  std::optional<TuneJob> job;
  std::string device;
  // Compiles and loads a candidate, and makes its arguments.
  std::optional<Values> prepare;
  // Runs the prepared candidate once and compares its outputs, or keeps them as the right ones.
  bool run = false;
  bool is_reference = false;
  // Times the prepared candidate.
  bool time = false;
};
GPUPROBE_FIELDS(WorkerOrder, job, device, prepare, run, is_reference, time)

struct WorkerReply {
  std::optional<Profile> gpu;
  std::optional<double> time_ms;
  // What is wrong with the candidate.
  std::optional<std::string> failure;
  // As in a Measurement.
  bool inconclusive = false;
  // The context is beyond use, so the worker must be replaced.
  bool lost = false;
  // Why no candidate can be measured.
  std::optional<std::string> error;
};
GPUPROBE_FIELDS(WorkerReply, gpu, time_ms, failure, inconclusive, lost, error)

// The argument after `gpuprobe tune` that makes it a worker.
constexpr const char* kWorkerFlag = "--worker";

// Returns when its input ends.
void run_worker();

}  // namespace gpuprobe
