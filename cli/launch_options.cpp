#include "cli/launch_options.hpp"

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "core/rules/alignment.hpp"

namespace gpuprobe {

void LaunchOptions::declare(Options& options) {
  options.dimensions("--grid", launch_.grid, "Blocks in the grid");
  options.dimensions("--block", launch_.block, "Threads in a block");
  options.size("--shared", shared_, "Dynamic shared memory");
  const auto set_opt_in = [this](const std::string& text) -> Result<> {
    opts_into_shared_ = text == "shared";
    if (!opts_into_shared_) launch_.opt_in = GPUPROBE_TRY(parse_size(text));
    return {};
  };
  options
      .add({"--opt-in", "BYTES",
            "What the program sets as cudaFuncAttributeMaxDynamicSharedMemorySize; alone, as much "
            "as --shared",
            set_opt_in})
      .implied = "shared";
  options.dimensions("--cluster", launch_.cluster, "Blocks in a cluster");
  options.flag("--non-portable-cluster", launch_.non_portable_cluster,
               "The program allows clusters of more than 8");
  options.flag("--cooperative", launch_.cooperative, "It is a cooperative launch");
  options.size("--global-memory", launch_.global_memory, "What the program allocates");
  options.count("--carveout", launch_.carveout,
                "The kernel's preferred shared-memory carve-out, in percent");
  const auto add_pointer = [this](const std::string& text) -> Result<> {
    launch_.pointers.push_back(GPUPROBE_TRY(parse_pointer(text)));
    return {};
  };
  options.add({"--pointer", "TYPE@ADDRESS",
               "An argument to check for alignment, such as float4@0x7f0004,pitch=4096. Repeats",
               add_pointer, true});
}

bool LaunchOptions::given() const {
  return launch_.grid || launch_.block || shared_ || launch_.opt_in || opts_into_shared_ ||
         launch_.cluster || launch_.non_portable_cluster || launch_.cooperative ||
         launch_.global_memory || launch_.carveout || !launch_.pointers.empty();
}

Launch LaunchOptions::launch(std::string kernel) const {
  Launch launch = launch_;
  launch.kernel = std::move(kernel);
  launch.dynamic_shared = shared_.value_or(0);
  if (opts_into_shared_) launch.opt_in = launch.dynamic_shared;
  return launch;
}

void KernelOptions::declare(Options& options) {
  options.count("--registers", registers_, "With no file: the kernel's registers per thread");
  options.size("--static-shared", static_shared_, "With no file: its static shared memory");
  options.size("--stack", stack_, "With no file: its stack per thread");
  options.count("--launch-bounds", launch_bounds_, "With no file: its __launch_bounds__");
}

Kernel KernelOptions::as_given() const {
  Kernel given = kernel();
  given.static_shared = static_shared_;
  return given;
}

Kernel KernelOptions::kernel(std::string name) const {
  return {.name = name,
          .demangled = name,
          .registers = registers_,
          .static_shared = static_shared_.value_or(0),
          .stack = stack_.value_or(0),
          .launch_bounds = launch_bounds_};
}

}  // namespace gpuprobe
