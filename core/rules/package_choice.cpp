#include "core/rules/package_choice.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/kernel/nvidia_libraries.hpp"
#include "core/kernel/target.hpp"
#include "core/kernel/toolkit.hpp"
#include "core/rules/codes.hpp"

namespace gpuprobe {
namespace {

constexpr Excuse kPassedOver{.passed_over = true};
constexpr Excuse kMayAvoid{
    .doubt = "some kernels have no code for this GPU, and the package may or may not avoid them"};

bool has_finding(const CheckResult& result, FindingCode code) {
  return std::ranges::any_of(result.findings, [&](const Finding& one) { return is(one, code); });
}

bool lacks_image(const KernelInFile& one) {
  return has_finding(one.kernel->result, FindingCode::kNotBuilt);
}

// Whether one of the words is followed by two digits, as in "gemm_sm90".
bool has_numbered_word(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    for (std::size_t at = text.find(word); at != text.npos; at = text.find(word, at + 1)) {
      const std::string_view number = text.substr(at + word.size(), 2);
      if (number.size() == 2 && number.find_first_not_of("0123456789") == number.npos) return true;
    }
    return false;
  });
}

bool names_an_architecture(std::string_view name) {
  const std::string text = lower(name);
  const auto named = [&](std::string_view word) { return text.find(word) != text.npos; };
  return has_numbered_word(text, {"sm", "sm_"}) ||
         std::ranges::any_of(std::array{"volta", "turing", "ampere", "hopper", "blackwell"}, named);
}

// How the module that decided a kernel's result was built.
struct ModuleBuild {
  int oldest = 999;
  // For one architecture, or only for `a` and `f` targets.
  bool single = false;
  // Such a target, or the name of the kernel or file, shows that this was meant.
  bool marked = false;

  explicit ModuleBuild(const KernelInFile& one) {
    int newest = 0;
    bool all_specific = true;
    std::vector<std::string> targets = one.kernel->decided_by->absent_from;
    for (const Kernel* image : one.kernel->images) {
      if (image->module == one.kernel->decided_by->module) targets.push_back(image->arch);
    }
    for (const std::string& name : targets) {
      const Target target = parse_target(name).value_or(Target{});
      oldest = std::min(oldest, target.sm);
      newest = std::max(newest, target.sm);
      all_specific &= target.suffix != 0;
    }
    single = all_specific || oldest == newest;
    marked = all_specific || (single && (names_an_architecture(one.kernel->decided_by->demangled) ||
                                         names_an_architecture(one.file->path)));
  }
};

// "libbitsandbytes_cuda124.so" without its number. Empty if it is not named after a CUDA version.
std::string name_without_cuda(const std::string& path) {
  if (!has_numbered_word(path, {"cuda", "cu"})) return "";
  std::string name = path;
  std::erase_if(name, [](unsigned char letter) { return std::isdigit(letter) != 0; });
  return name;
}

bool is_library_name(std::string_view path) {
  return path.find(".so") != path.npos || path.ends_with(".pyd") || path.ends_with(".dll");
}

// PyTorch leaves out kernels that a GPU is too old for, and its host code never launches them.
bool may_be_left_out_on_purpose(const KernelInFile& one) {
  return has_finding(one.kernel->result, FindingCode::kLeftOut) &&
         one.kernel->decided_by->in_large_library && is_library_name(one.file->path);
}

bool is_only_for_newer_gpus(const Profile& gpu, const KernelInFile& one) {
  return std::ranges::all_of(one.kernel->images, [&](const Kernel* image) {
    return parse_target(image->arch).value_or(Target{}).sm > gpu.compute_capability.value().sm();
  });
}

// What a package's own code, without NVIDIA's libraries, has for one GPU.
class OwnCode {
 public:
  explicit OwnCode(std::span<const KernelInFile> kernels) {
    std::set<Count> seen;
    std::map<const CodeFile*, bool> whole;
    for (const KernelInFile& one : kernels) {
      if (find_nvidia_library(one.file->path) != nullptr) continue;
      const bool has_image = !lacks_image(one);
      whole.try_emplace(one.file, true).first->second &=
          one.kernel->result.verdict == Verdict::kOk || may_be_left_out_on_purpose(one);
      const Count module = one.kernel->decided_by->module;
      const std::vector<std::string>& absent_from = one.kernel->decided_by->absent_from;
      if (may_be_left_out_on_purpose(one)) left_out_.emplace(module, absent_from);
      // Another sample stands for the module that such an example was taken from.
      const bool is_example = !one.file->samples.empty() && !absent_from.empty();
      if (!is_example && seen.insert(module).second) {
        const Count weight = one.file->samples.empty() ? 1 : one.file->samples.at(module);
        modules_ += weight;
        if (has_image) loading_ += weight;
      }
      const ModuleBuild build(one);
      if (!build.single) continue;
      single_architectures_.insert(build.oldest);
      if (!has_image) continue;
      single_names_.insert(one.kernel->decided_by->name);
      marked_loads_ |= build.marked;
    }
    for (const auto& [file, passes] : whole) {
      if (passes) working_builds_.insert(name_without_cuda(file->path));
    }
    working_builds_.erase("");
  }

  Excuse excuse(const Profile& gpu, const KernelInFile& one) const {
    if (may_be_left_out_on_purpose(one)) {
      // The library was built for this GPU, and its source keeps the kernel for newer hardware.
      const bool meant = is_only_for_newer_gpus(gpu, one) && std::ssize(left_out_) < modules_;
      return meant ? kPassedOver : kMayAvoid;
    }
    if (working_builds_.contains(name_without_cuda(one.file->path)))
      return {.doubt =
                  "this build does not run, and the package may load its build for another CUDA"};
    if (loading_ == 0 || !lacks_image(one)) return {};
    const ModuleBuild build(one);
    const bool large = one.kernel->decided_by->in_large_library;
    const bool library = is_library_name(one.file->path);
    const bool most_load = 2 * loading_ >= modules_;
    const bool single_loads = !single_names_.empty();
    // Two modules that differ may be a slip in the build. Three are a design.
    const bool specialises = single_architectures_.size() >= 3;
    if (!build.single) {
      // Kernels that need newer hardware are often left out for older GPUs on purpose.
      const bool needs_newer = gpu.compute_capability.value().sm() < build.oldest;
      return large && library && (specialises || (needs_newer && most_load)) ? kMayAvoid : Excuse{};
    }
    if (single_names_.contains(one.kernel->decided_by->name)) return kPassedOver;
    if (build.marked && (marked_loads_ || (large && most_load))) return kPassedOver;
    const bool may_choose = library && (single_loads || (specialises && most_load));
    return build.marked || may_choose ? kMayAvoid : Excuse{};
  }

 private:
  Count modules_ = 0;
  Count loading_ = 0;
  // Modules, each with the targets that lack some of its kernels.
  std::set<std::pair<Count, std::vector<std::string>>> left_out_;
  // Of the modules that are built for single architectures.
  std::set<int> single_architectures_;
  // Of those of them that load.
  std::set<std::string_view> single_names_;
  bool marked_loads_ = false;
  // As name_without_cuda() gives them.
  std::set<std::string> working_builds_;
};

// NVIDIA's libraries are mostly kernels for single architectures, so one supports a GPU if it has
// any machine code for it. `kernels` are those of one file.
Excuse excuse_in_nvidia_library(const Profile& gpu, const NvidiaLibrary& library,
                                std::span<const KernelInFile> kernels) {
  Count toolkit = 0;
  bool has_cubin = false;
  bool has_any = false;
  for (const KernelInFile& one : kernels) {
    const CheckResult& result = one.kernel->result;
    toolkit = std::max(toolkit, one.kernel->decided_by->toolkit.value_or(0));
    has_any |= !lacks_image(one);
    has_cubin |= result.verdict != Verdict::kUnknown && result.arch.value_or("").starts_with("sm_");
  }
  // Some keep a few older modules after their CUDA has dropped the GPU.
  if (toolkit > last_toolkit(gpu.compute_capability.value()).value_or(kUnbounded)) return {};
  const bool supported = gpu.compute_capability.value().sm() >= library.oldest_sm;
  if (supported && has_cubin) return kPassedOver;
  if (supported && has_any)
    return {.doubt = "it was not built for this GPU, and only a part of it can run there"};
  if (library.use == LibraryUse::kNeeded) return {};
  return {.doubt = "it does not run on this GPU, but most programs never call it"};
}

}  // namespace

std::vector<Excuse> find_excuses(const Profile& gpu, std::span<const KernelInFile> kernels) {
  if (!gpu.compute_capability) return std::vector<Excuse>(kernels.size());
  const OwnCode own(kernels);
  std::vector<Excuse> excuses;
  while (!kernels.empty()) {
    const CodeFile* file = kernels.front().file;
    const auto end = std::ranges::find_if(kernels, [&](auto& one) { return one.file != file; });
    const std::span<const KernelInFile> of_file(kernels.begin(), end);
    const NvidiaLibrary* library = find_nvidia_library(file->path);
    const Excuse shared =
        library != nullptr ? excuse_in_nvidia_library(gpu, *library, of_file) : Excuse{};
    for (const KernelInFile& one : of_file) {
      const CheckResult& result = one.kernel->result;
      if (library == nullptr) {
        excuses.push_back(result.verdict == Verdict::kFails ? own.excuse(gpu, one) : Excuse{});
      } else {
        // A driver that is too old for its machine code stops the whole library.
        const bool avoidable =
            lacks_image(one) ||
            (has_finding(result, FindingCode::kDriverOlderThanPtx) && shared.passed_over) ||
            result.verdict == Verdict::kUnknown;
        excuses.push_back(avoidable ? shared : Excuse{});
      }
    }
    kernels = kernels.subspan(of_file.size());
  }
  return excuses;
}

}  // namespace gpuprobe
