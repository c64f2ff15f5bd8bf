#include "tune/worker.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <memory>

#include "core/base/try.hpp"
#include "core/spec/trial.hpp"
#include "cuda/function.hpp"
#include "io/file.hpp"
#include "io/json.hpp"
#include "tune/compiler.hpp"
#include "tune/gpu_arguments.hpp"
#include "tune/gpu_launch.hpp"

namespace gpuprobe {
namespace {

class Worker {
 public:
  // An Error here is not the candidate's fault.
  Result<WorkerReply> obey(const WorkerOrder& order) {
    if (order.job) return start(*order.job, order.device);
    if (!arguments_) return invalid("the worker has no job");
    if (order.prepare) return prepare(*order.prepare);
    if (order.run) return run(order.is_reference);
    const Result<double> time_ms = launch_.time();
    return time_ms ? WorkerReply{.time_ms = *time_ms} : fault(time_ms.error());
  }

 private:
  Result<WorkerReply> start(const TuneJob& job, const std::string& device) {
    job_ = job;
    spec_ = GPUPROBE_TRY(CompiledSpec::of(job.spec));
    gpu_ = GPUPROBE_TRY(open_gpu(device));
    if (job.source.empty()) {
      launch_.function = GPUPROBE_TRY(at(
          job.file, load_kernel(GPUPROBE_TRY(read_file(job.file, kLargestDataFile)), job.kernel)));
    } else {
      compiler_ =
          std::make_unique<Compiler>(job_, GPUPROBE_TRY(read_text(job.source, kLargestSource)),
                                     gpu_.compute_capability.value());
    }
    arguments_ = std::make_unique<GpuArguments>(job_, spec_);
    return WorkerReply{.gpu = gpu_};
  }

  Result<WorkerReply> prepare(const Values& values) {
    if (!job_.source.empty() && !compiled_.contains(values)) {
      const auto kernel = compiler_->compile(values);
      if (!kernel && kernel.error().kind != ErrorKind::kInvalid) return kernel.error();
      if (!kernel) return WorkerReply{.failure = cat("does not compile: ", kernel.error().message)};
      compiled_[values] = GPUPROBE_TRY(load_kernel(kernel->cubin, kernel->mangled_name));
    }
    if (!job_.source.empty()) launch_.function = compiled_.at(values);

    // Only now are a compiled candidate's registers and shared memory known.
    Spec loaded = job_.spec;
    loaded.kernel = {.images = {GPUPROBE_TRY(read_function(launch_.function, gpu_))}};
    const CompiledSpec judged = GPUPROBE_TRY(CompiledSpec::of(std::move(loaded)));
    Trial trial(judged, gpu_);
    const CheckResult verdict = GPUPROBE_TRY(check_values(judged, values, trial));
    if (const Finding* error = first_error(verdict))
      return WorkerReply{.failure = summary_of(*error)};

    launch_.launch = trial.launch();
    launch_.arguments = GPUPROBE_TRY(arguments_->reset(GPUPROBE_TRY(spec_.point_of(values))));
    GPUPROBE_TRY(match_parameters());
    return WorkerReply{};
  }

  // Drivers before CUDA 12.4 cannot tell.
  Result<> match_parameters() const {
    if (driver_symbol("cuFuncGetParamInfo") == nullptr) return {};
    const auto parameter =
        driver_function(static_cast<CUresult (*)(CUfunction, size_t, size_t*, size_t*)>(nullptr),
                        "cuFuncGetParamInfo");
    const std::vector<std::string>& given = launch_.arguments;
    std::size_t count = 0;
    for (std::size_t offset = 0, size = 0;
         parameter(launch_.function, count, &offset, &size) == CUDA_SUCCESS; ++count) {
      if (count >= given.size() || given[count].size() == size) continue;
      return invalid(job_.parameters[count].name, " has ", given[count].size(),
                     " bytes, but parameter ", count + 1, " of the kernel has ", size);
    }
    if (count == given.size()) return {};
    return invalid("the kernel takes ", counted(count, "argument"), ", and the spec lists ",
                   given.size());
  }

  Result<WorkerReply> run(bool is_reference) {
    if (const Result<> ran = launch_.run(); !ran) return fault(ran.error());
    if (is_reference) GPUPROBE_TRY(arguments_->keep_outputs());
    return WorkerReply{.failure = GPUPROBE_TRY(arguments_->compare_outputs())};
  }

  static WorkerReply fault(const Error& error) {
    return {.failure = error.message, .lost = GPUPROBE_CU(cuCtxSynchronize)() != CUDA_SUCCESS};
  }

  TuneJob job_;
  CompiledSpec spec_;
  Profile gpu_;
  std::unique_ptr<Compiler> compiler_;
  std::map<Values, CUfunction> compiled_;
  std::unique_ptr<GpuArguments> arguments_;
  GpuLaunch launch_;
};

}  // namespace

void run_worker() {
  // A hung kernel must not outlive a CLI that was killed.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // A kernel's printf goes to standard output, where it would be taken for a reply.
  const Descriptor replies(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  dup2(STDERR_FILENO, STDOUT_FILENO);
  Worker worker;
  for (std::string line; std::getline(std::cin, line);) {
    const Result<WorkerOrder> order = from_json<WorkerOrder>(line);
    Result<WorkerReply> reply = order ? worker.obey(*order) : order.error();
    if (!reply) reply = WorkerReply{.error = reply.error().message};
    if (!write_all(replies.get(), to_json(*reply, JsonStyle::kBrief) + '\n')) return;
  }
}

}  // namespace gpuprobe
