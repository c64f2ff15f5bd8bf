#include "core/base/try.hpp"
#include "io/json.hpp"
#include "tune/runner.hpp"
#include "tune/worker.hpp"

namespace gpuprobe {
namespace {

// Timing takes up to this many launches of a slow kernel.
constexpr double kTimedLaunches = 4;

class KernelRunner : public Runner {
 public:
  KernelRunner(const TuneJob& job, std::string device) : job_(job), device_(std::move(device)) {}

  Result<Profile> start() {
    worker_ = std::make_unique<Child>(
        GPUPROBE_TRY(Child::start({.command = {"/proc/self/exe", "tune", kWorkerFlag}})));
    has_expected_ = !job_.reference;
    const WorkerReply reply = GPUPROBE_TRY(ask({.job = job_, .device = device_}, kSetupSeconds));
    if (!reply.gpu) return unavailable("the GPU did not start: ", reply.failure.value_or(""));
    return *reply.gpu;
  }

  Result<Measurement> measure(const Values& values) override {
    if (!worker_) GPUPROBE_TRY(start());
    if (!std::exchange(has_expected_, true)) {
      const WorkerReply reply = GPUPROBE_TRY(check(job_.reference.value(), true));
      if (reply.failure) return broken_reference({job_.reference.value(), {}, *reply.failure});
    }
    WorkerReply reply = GPUPROBE_TRY(check(values, false));
    if (!reply.failure)
      reply = GPUPROBE_TRY(ask(
          {.time = true}, kTimedLaunches * job_.timeout_seconds.value_or(kDefaultTimeoutSeconds)));
    return Measurement{values, reply.time_ms, reply.failure.value_or(""), reply.inconclusive};
  }

 private:
  Result<WorkerReply> check(const Values& values, bool is_reference) {
    const WorkerReply prepared = GPUPROBE_TRY(ask({.prepare = values}, kSetupSeconds));
    if (prepared.failure) return prepared;
    return ask({.run = true, .is_reference = is_reference},
               job_.timeout_seconds.value_or(kDefaultTimeoutSeconds));
  }

  Result<WorkerReply> ask(const WorkerOrder& order, double seconds) {
    worker_->send_line(to_json(order, JsonStyle::kBrief));
    const Child::Event event = worker_->wait_for_line(seconds);
    WorkerReply reply{.lost = true};
    if (event == Child::Event::kLine) {
      reply = GPUPROBE_TRY(from_json<WorkerReply>(worker_->take_line()));
    } else {
      reply.failure =
          GPUPROBE_TRY(failure_of(*worker_, event, seconds)).value_or("the worker left");
      // Nothing has been launched yet, so this is a compiler that was slow or was killed.
      reply.inconclusive = order.prepare.has_value();
    }
    if (reply.error) return unavailable(*reply.error);
    if (reply.lost) worker_.reset();
    return reply;
  }

  const TuneJob& job_;
  std::string device_;
  std::unique_ptr<Child> worker_;
  bool has_expected_ = false;
};

}  // namespace

Result<std::unique_ptr<Runner>> kernel_runner(const TuneJob& job, const std::string& device,
                                              Profile& gpu) {
  auto runner = std::make_unique<KernelRunner>(job, device);
  gpu = GPUPROBE_TRY(runner->start());
  return std::unique_ptr<Runner>(std::move(runner));
}

}  // namespace gpuprobe
