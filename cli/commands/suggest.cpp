#include <algorithm>
#include <gpuprobe/types/suggest.hpp>

#include "cli/command.hpp"
#include "cli/kernel_files.hpp"
#include "cli/launch_options.hpp"
#include "cli/render/table.hpp"
#include "core/base/try.hpp"
#include "core/kernel/index.hpp"

namespace gpuprobe {
namespace {

// Every image of one kernel; with no name, of the file's only kernel.
Result<std::vector<Kernel>> read_images(const std::string& path, const std::string& name) {
  const std::vector<Kernel> kernels = GPUPROBE_TRY(read_kernels(path, {.pointers = false}));
  const KernelIndex index(kernels);
  const KernelIndex::Group* group = GPUPROBE_TRY(at(path, index.find(name.empty() ? "*" : name)));
  // Decoding code is slow, so it is done for this kernel alone.
  return read_kernels(path, {.name = group->front()->name, .traits = true});
}

std::string render(const std::vector<SuggestResult>& results) {
  Table table({"GPU", "GRID", "BLOCK", "SHARED", "BLOCKS/SM", "BASIS"});
  std::string notes;
  bool any = false;
  for (const SuggestResult& result : results) {
    if (result.reason) {
      notes += printable(cat(result.gpu, ": no launch: ", *result.reason)) + '\n';
      continue;
    }
    any = true;
    table.add({result.gpu, to_text(result.grid.value()), to_text(result.block.value()),
               cat(result.dynamic_shared.value()),
               result.blocks_per_sm ? cat(*result.blocks_per_sm) : "?",
               name_of(result.basis.value())});
    if (!result.opt_in) continue;
    notes +=
        cat(printable(result.gpu), ": first set cudaFuncAttributeMaxDynamicSharedMemorySize to ",
            *result.opt_in, '\n');
  }
  return cat(any ? table.text() : "", any && !notes.empty() ? "\n" : "", notes);
}

class SuggestCommand : public Command {
 public:
  void declare(Options& options) override {
    options.text("FILE", "", file_, "Any file or folder that `check` reads");
    options.text("KERNEL", "", kernel_, "Its name; may be left out if the file has one kernel");
    options.dimensions("--elements", elements_, "The work to cover, one thread for each").required =
        true;
    gpus_.declare(options);
    options.count("--multiple-of", multiple_of_, "Threads in a block must be a multiple of this");
    options.count("--max-block", max_block_, "The most threads in a block");
    options.size("--shared-per-thread", shared_per_thread_,
                 "Dynamic shared memory for each thread");
    options.size("--shared", shared_, "Dynamic shared memory for each block, on top of that");
    options.flag("--grid-stride", problem_.grid_stride, "The kernel loops over its elements");
    options.flag("--cooperative", problem_.cooperative, "It is a cooperative launch");
    options.flag("--any-block-size", problem_.any_block_size,
                 "Allow blocks that are not powers of two");
    described_.declare(options);
  }

  Result<int> run(Session& session) override {
    if (file_.empty() != described_.given()) {
      return invalid("name a file and a kernel, or describe the kernel with --registers; not both");
    }
    if (multiple_of_ == 0 || max_block_ == 0)
      return invalid("--multiple-of and --max-block are at least 1");
    problem_.elements = elements_.value();
    problem_.multiple_of = multiple_of_.value_or(0);
    problem_.max_block = max_block_.value_or(0);
    problem_.shared_per_thread = shared_per_thread_.value_or(0);
    problem_.shared_per_block = shared_.value_or(0);
    SuggestRequest request{.problem = problem_};
    request.kernels = file_.empty() ? std::vector{described_.kernel()}
                                    : GPUPROBE_TRY(read_images(file_, kernel_));
    for (Profile& gpu : GPUPROBE_TRY(gpus_.profiles(session)))
      request.gpus.push_back({.profile = std::move(gpu)});
    const SuggestResponse response = GPUPROBE_TRY(session.call(request));
    if (session.json) {
      session.print_json(response);
    } else {
      session.print(render(response.results));
    }
    const auto has_reason = [](const SuggestResult& result) { return result.reason.has_value(); };
    return std::ranges::any_of(response.results, has_reason) ? kExitFindings : kExitClean;
  }

 private:
  std::string file_;
  std::string kernel_;
  GpuOption gpus_;
  KernelOptions described_;
  Problem problem_;
  std::optional<Dim3> elements_;
  std::optional<Threads> multiple_of_;
  std::optional<Threads> max_block_;
  std::optional<Bytes> shared_per_thread_;
  std::optional<Bytes> shared_;
};

const bool kSuggestRegistered = register_command<SuggestCommand>(
    {"suggest", 25, "Choose a grid, block and shared memory for a kernel",
     "gpuprobe suggest ./app saxpy --elements 1e6\n"
     "gpuprobe suggest ./app blur --elements 1920,1080 --gpu \"rtx 3060\"\n"
     "gpuprobe suggest ./app reduce --elements 1e9 --shared-per-thread 8 --grid-stride\n"
     "gpuprobe suggest --registers 96 --elements 1e6 --gpu sm_75+"});

}  // namespace
}  // namespace gpuprobe
