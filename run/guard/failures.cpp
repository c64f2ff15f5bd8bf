#include "run/guard/failures.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/explain/errors.hpp"
#include "core/rules/codes.hpp"
#include "cuda/driver.hpp"
#include "run/guard/cupti/listener.hpp"
#include "run/guard/driver_thread.hpp"
#include "run/ledger/libraries.hpp"

namespace gpuprobe {
namespace {

// Answers that correct programs ask for.
bool is_expected(int error) {
  return error == CUDA_ERROR_NOT_READY || error == CUDA_ERROR_DEINITIALIZED ||
         error == CUDA_ERROR_NOT_FOUND || error == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED ||
         error == CUDA_ERROR_PRIMARY_CONTEXT_ACTIVE ||
         error == CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
}

std::string error_name(int error) {
  if (const CudaError* known = find_cuda_error(error)) return std::string(known->name);
  const auto ask = [error] {
    const char* name = nullptr;
    GPUPROBE_CU(cuGetErrorName)(static_cast<CUresult>(error), &name);
    return name;
  };
  const char* name = ask_driver(nullptr, ask).value_or(nullptr);
  return name != nullptr ? name : cat("CUDA error ", error);
}

// Grids, blocks and shared memory have been judged already, so an invalid value is something else.
const Diagnosis& likeliest(int error) {
  const CudaError* known = find_cuda_error(error);
  if (known == nullptr || error == CUDA_ERROR_INVALID_VALUE) return diagnosis::kBadArgument;
  return *known->diagnoses[0];
}

Finding finding_of(const Diagnosis& cause, FindingCode code, std::string message) {
  return {.code = code_text(code, cause.kind_text()),
          .message = std::move(message),
          .fix = std::string(cause.fix),
          .why = cat("most often, ", cause.message)};
}

std::string titles(std::span<const KnownKernel* const> kernels) {
  constexpr std::size_t kMostNamed = 5;
  std::vector<std::string> names;
  for (const KnownKernel* kernel : kernels.first(std::min(kernels.size(), kMostNamed))) {
    names.push_back(kernel->title());
  }
  if (kernels.size() > kMostNamed) names.push_back(cat(kernels.size() - kMostNamed, " more"));
  return join(names, "; ");
}

// The kernel to blame, if one stands out, and the finding.
std::pair<const KnownKernel*, Finding> diagnose(const Context& context, int error,
                                                std::span<const KnownKernel* const> running) {
  const std::string faulted = cat("a kernel faulted with ", error_name(error));
  const auto first = [&](auto test) -> const KnownKernel* {
    const auto found = std::ranges::find_if(running, [&](auto* kernel) { return test(*kernel); });
    return found == running.end() ? nullptr : *found;
  };
  const auto because = [&](const Diagnosis& cause, FindingCode code, std::string why) {
    Finding finding = finding_of(cause, code, faulted);
    finding.why = std::move(why);
    return finding;
  };
  const KnownKernel* only = running.size() == 1 ? running[0] : nullptr;
  if (error == CUDA_ERROR_ASSERT || error == CUDA_ERROR_LAUNCH_TIMEOUT) {
    return {only, finding_of(likeliest(error), FindingCode::kFault, faulted)};
  }
  if (const auto* kernel =
          first([&](auto& k) { return context.in_flight(k, k.misaligned_tick); })) {
    return {kernel, because(diagnosis::kMisaligned, FindingCode::kFault,
                            "it was given a misaligned pointer")};
  }
  const std::optional<FailedAllocation>& failed = context.failed_allocation;
  const std::string allocation =
      failed ? cat(failed->call, " of ", failed->bytes, " bytes had failed") : "";
  if (const auto* kernel = first([&](auto& k) { return context.in_flight(k, k.null_tick); })) {
    return {kernel,
            because(diagnosis::kUncheckedAllocation, FindingCode::kUncheckedAllocation,
                    cat(allocation, ", and parameter ", kernel->null_parameter, " was null"))};
  }
  if (const auto* kernel = first([](auto& k) { return k.loaded.null_call.has_value(); })) {
    return {kernel, because(diagnosis::kHostOnlyCall, FindingCode::kFault,
                            cat("it reaches ", kernel->loaded.null_call.value(),
                                ", which calls address 0"))};
  }
  if (const auto* kernel = first([](auto& k) { return k.loaded.unbounded_stack; })) {
    return {kernel, because(diagnosis::kStackOverflow, FindingCode::kStackOverflow,
                            "the compiler could not size its stack, so an overflow is likely")};
  }
  if (failed && !failed->made_up_for && error == CUDA_ERROR_ILLEGAL_ADDRESS) {
    return {only, because(diagnosis::kUncheckedAllocation, FindingCode::kUncheckedAllocation,
                          cat(allocation, ", which is the likely cause"))};
  }
  const bool address = error == CUDA_ERROR_MISALIGNED_ADDRESS;
  return {only, finding_of(address ? diagnosis::kMisaligned : diagnosis::kOutOfBounds,
                           FindingCode::kFault, faulted)};
}

void report_fault(Guard& guard, Context& context, std::string_view call, int error) {
  if (std::exchange(context.faulted, true)) return;
  Repeats::forget_all();
  const std::vector<const KnownKernel*> running = context.kernels_in_flight();
  auto [kernel, finding] = diagnose(context, error, running);
  finding.message += cat(", as ", call, " found");
  if (running.size() > 1) finding.why += cat(". In flight, latest first: ", titles(running));
  if (kernel == nullptr && finding.fix.find("CUDA_LAUNCH_BLOCKING") == std::string::npos)
    finding.fix += "; CUDA_LAUNCH_BLOCKING=1 singles out the kernel";
  Report report = kernel != nullptr ? kernel->report(finding) : Report{finding, std::string(call)};
  report.gpu = context.gpu.name;
  guard.journal.report(std::move(report));
}

}  // namespace

bool is_fault(int error) {
  const CudaError* known = error == 0 ? nullptr : find_cuda_error(error);
  return known != nullptr && known->moment == Moment::kFault;
}

std::string_view called_name(const cupti::Call& call, const CallState& state) {
  return cupti::plain_name(state.runtime_function != nullptr ? state.runtime_function
                                                             : call.function);
}

Finding refusal_finding(int error) {
  return finding_of(likeliest(error), FindingCode::kLaunchRefused,
                    cat("the launch was refused with ", error_name(error)));
}

void after_failure(Guard& guard, cupti::Domain domain, const cupti::Call& call, CallState& state) {
  const int error = *call.result;
  const std::string_view name = called_name(call, state);
  if (is_fault(error)) {
    if (const auto& context = guard.context_of(call)) report_fault(guard, *context, name, error);
    return;
  }
  // The runtime may yet recover from the driver's error, and is reported on if it does not.
  const bool in_runtime = domain == cupti::kDriver && state.runtime_function != nullptr;
  if (state.failure_reported || in_runtime || is_expected(error)) return;
  Finding finding = finding_of(likeliest(error), FindingCode::kFailedCall,
                               cat(name, " failed with ", error_name(error)));
  // Libraries try what may not work, so only the program can tell whether this matters.
  finding.severity = Severity::kWarning;
  guard.journal.report(
      {.finding = std::move(finding), .subject = std::string(name), .library = calling_library()});
}

}  // namespace gpuprobe
