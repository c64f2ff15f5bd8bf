#include <cstring>
#include <gpuprobe/launch.hpp>
#include <gpuprobe/types/check.hpp>

#include "client/c_status.hpp"
#include "client/connect.hpp"
#include "core/base/try.hpp"
#include "io/json.hpp"

struct gpuprobe_kernel {
  gpuprobe::BoundKernel bound;
};

namespace gpuprobe {
namespace {

thread_local std::string last_error;

template <class... Pointers>
Result<> not_null(Pointers... pointers) {
  if (((pointers != nullptr) && ...)) return {};
  return invalid("an argument is null");
}

Extent to_extent(const std::int64_t* axes) { return {axes[0], axes[1], axes[2]}; }

}  // namespace

int c_failure(const Error& error) {
  last_error = error.message;
  return 1 + static_cast<int>(error.kind);
}

}  // namespace gpuprobe

using namespace gpuprobe;

int gpuprobe_bind(const gpuprobe_function* function, gpuprobe_kernel** kernel) {
  return c_status([&]() -> Result<> {
    GPUPROBE_TRY(not_null(function, kernel));
    *kernel = new gpuprobe_kernel{GPUPROBE_TRY(gpuprobe::bind(KernelRef(*function)))};
    return {};
  });
}

void gpuprobe_release(gpuprobe_kernel* kernel) { delete kernel; }

int gpuprobe_configure(const gpuprobe_kernel* kernel, const gpuprobe_problem* problem,
                       gpuprobe_config* config) {
  return c_status([&]() -> Result<> {
    GPUPROBE_TRY(not_null(kernel, problem, config));
    const auto [grid, block, shared, basis] = GPUPROBE_TRY(kernel->bound.configure(
        {to_extent(problem->elements), problem->multiple_of, problem->max_block,
         problem->shared_per_thread, problem->shared_per_block, problem->grid_stride != 0,
         problem->cooperative != 0, problem->any_block_size != 0}));
    *config = {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared, name_of(basis)};
    return {};
  });
}

int gpuprobe_check(const gpuprobe_kernel* kernel, const gpuprobe_launch* launch,
                   gpuprobe_verdict* verdict) {
  return c_status([&]() -> Result<> {
    GPUPROBE_TRY(not_null(kernel, launch, verdict));
    Proposal proposal{to_extent(launch->grid), to_extent(launch->block), launch->shared};
    if (to_extent(launch->cluster) != Dim3{0, 0, 0}) proposal.cluster = to_extent(launch->cluster);
    proposal.cooperative = launch->cooperative != 0;
    thread_local LaunchVerdict result;
    thread_local std::string text;
    thread_local std::string json;
    result = kernel->bound.check(proposal);
    const bool plain = result && result.findings.empty();
    if (!plain) {
      text = result.text();
      json = to_json<CheckResult>(result);
    }
    *verdict = {static_cast<int>(result.verdict), result.blocks_per_sm.value_or(-1),
                result.cuda_error ? result.cuda_error->c_str() : nullptr, plain ? "" : text.c_str(),
                plain ? nullptr : json.c_str()};
    return {};
  });
}

int gpuprobe_refresh(gpuprobe_kernel* kernel) {
  return c_status([&]() -> Result<> {
    GPUPROBE_TRY(not_null(kernel));
    return kernel->bound.refresh();
  });
}

int gpuprobe_call(const char* method, const char* request, char** response) {
  return c_status([&]() -> Result<> {
    GPUPROBE_TRY(not_null(method, request, response));
    static auto* const api = new std::shared_ptr<Api>(connect());
    *response = strdup(GPUPROBE_TRY((*api)->call(method, request)).c_str());
    return {};
  });
}

void gpuprobe_free(char* text) { std::free(text); }

const char* gpuprobe_last_error() { return last_error.c_str(); }
