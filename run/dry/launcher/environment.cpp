#include "run/dry/launcher/environment.hpp"

#include <dlfcn.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/base/hash.hpp"
#include "core/base/try.hpp"
#include "io/json.hpp"
#include "io/locations.hpp"
#include "io/triton.hpp"
#include "run/dry/loader/folder.hpp"
#include "run/launcher/guarded_run.hpp"
#include "run/launcher/path_search.hpp"

namespace gpuprobe {
namespace {

// Caches of compiled code alone. Each card has its own, and later dry runs use them again.
constexpr const char* kTritonCache = "TRITON_CACHE_DIR";
constexpr const char* kLastingCaches[] = {
    kTritonCache,           "CUDA_CACHE_PATH",           "CUPY_CACHE_DIR", "NUMBA_CACHE_DIR",
    "TORCH_EXTENSIONS_DIR", "PYTORCH_KERNEL_CACHE_PATH", "WARP_CACHE_PATH"};
// Caches that may hold the choices of an autotuner. They end with the run.
constexpr const char* kPassingCaches[] = {"TORCHINDUCTOR_CACHE_DIR",   "VLLM_CACHE_ROOT",
                                          "FLASHINFER_WORKSPACE_BASE", "TILELANG_CACHE_DIR",
                                          "TRITON_DEJAVU_STORAGE",     "JAX_COMPILATION_CACHE_DIR"};
// These would lead to caches elsewhere, or store times.
constexpr const char* kFixedSettings[] = {"TRITON_CACHE_AUTOTUNING=0",
                                          "TORCHINDUCTOR_FX_GRAPH_REMOTE_CACHE=0",
                                          "TORCHINDUCTOR_AUTOTUNE_REMOTE_CACHE=0",
                                          "TORCHINDUCTOR_AUTOGRAD_REMOTE_CACHE=0",
                                          "PYTORCH_TUNABLEOP_ENABLED=0",
                                          "CUDA_VISIBLE_DEVICES=0"};

std::string cache_of(const Profile& gpu, std::string_view variable) {
  // The caches hold host code too, and hosts with different processors may share a home folder.
  utsname host{};
  uname(&host);
  return cat(cache_path("dry"), '/', hash_of(cat(gpu.name, ' ', host.machine)).substr(0, 12), '/',
             lower(variable));
}

std::vector<std::filesystem::path> triton_files(const Profile& gpu, std::string_view ending) {
  using Walk = std::filesystem::recursive_directory_iterator;
  std::vector<std::filesystem::path> files;
  std::error_code failed;
  for (Walk file(cache_of(gpu, kTritonCache), failed); file != Walk(); file.increment(failed)) {
    if (file->path().native().ends_with(ending)) files.push_back(file->path());
  }
  return files;
}

std::vector<std::string> find_tools(std::string_view name) {
  const auto bin_of = [](const char* variable) {
    const auto root = environment(variable);
    return root ? cat(*root, "/bin:") : "";
  };
  const std::string folders = cat(bin_of("CUDA_HOME"), environment("PATH").value_or("/bin"), ':',
                                  bin_of("CUDA_PATH"), "/usr/local/cuda/bin");
  const std::vector<std::filesystem::path> tools = find_programs(name, folders);
  return {tools.begin(), tools.end()};
}

// Only the stand-ins know which functions they have.
Result<> write_facades(const std::string& stand_ins, const std::string& folder) {
  const std::unique_ptr<void, int (*)(void*)> library(dlopen(stand_ins.c_str(), RTLD_LAZY),
                                                      dlclose);
  void* write = library ? dlsym(library.get(), "gpuprobe_dry_write_facades") : nullptr;
  if (write == nullptr) return unavailable("cannot load the stand-ins: ", dlerror());
  errno = reinterpret_cast<decltype(&gpuprobe_dry_write_facades)>(write)(folder.c_str());
  if (errno != 0) return system_error(cat("cannot write in ", folder));
  // A linker looks for the driver under this name.
  if (symlink(stand_ins.c_str(), cat(folder, '/', dry::kStandInsName).c_str()) != 0 ||
      symlink(dry::kDriverName.data(), cat(folder, "/libcuda.so").c_str()) != 0) {
    return system_error(cat("cannot write in ", folder));
  }
  return {};
}

// Without nvidia-smi a program may take its path for machines with no GPU, which says nothing about
// the card. So this script notes the call before it fails. torch.compile asks only for a clock, and
// does without.
Result<> write_smi(const std::string& folder) {
  const GuardEvent event{.note = DryNote{DryNoteKind::kNotModelled, "nvidia-smi is not modelled"}};
  const std::string path = cat(folder, kSmiScript);
  GPUPROBE_TRY(make_folder_for(path, 0700));
  GPUPROBE_TRY(write_file(
      path, cat("#!/bin/sh\n"
                "case \"$*\" in *'--query-gpu=clocks.max.sm '*) ;; *) echo '",
                to_json(event, JsonStyle::kBrief), "' >>\"$", kDryFolderVariable, kEventsFile,
                "\";; esac\n"
                "echo 'nvidia-smi does not work in a dry run' >&2\n"
                "exit 127\n")));
  if (chmod(path.c_str(), 0700) != 0) return system_error(path);
  return {};
}

}  // namespace

Result<> DryEnvironment::create() {
  audit_ = GPUPROBE_TRY(find_own_library(dry::kAuditName));
  GPUPROBE_TRY(facades_.create("{}"));
  GPUPROBE_TRY(write_smi(facades_.folder()));
  settings_ = {.cache = cache_path("dry"),
               .ptxas = find_tools("ptxas"),
               .addr2line = find_tools("addr2line")};
  return write_facades(GPUPROBE_TRY(find_own_library(dry::kStandInsName)), facades_.folder());
}

DrySettings DryEnvironment::settings_for(const Profile& gpu) const {
  DrySettings settings = settings_;
  settings.gpu = gpu;
  // The answer is for the card with nothing else on it.
  settings.gpu.free_memory.reset();
  return settings;
}

std::vector<std::string> DryEnvironment::variables_for(const Profile& gpu,
                                                       const std::string& folder) const {
  const std::string other_audits = environment("LD_AUDIT").value_or("");
  std::vector<std::string> variables{
      cat("LD_AUDIT=", audit_, other_audits.empty() ? "" : ":", other_audits),
      cat(dry::kFacadesVariable, '=', facades_.folder()), cat(kDryFolderVariable, '=', folder),
      cat("TRITON_LIBCUDA_PATH=", facades_.folder())};
  // Last, so that an nvidia-smi of the user's own comes first.
  if (const std::optional<std::string> path = environment("PATH"))
    variables.push_back(cat("PATH=", *path, ':', facades_.folder(), kSmiFolder));
  variables.insert(variables.end(), std::begin(kFixedSettings), std::end(kFixedSettings));
  for (const char* name : kLastingCaches) {
    variables.push_back(cat(name, '=', cache_of(gpu, name)));
    // PyTorch warns if its folder is missing. Any other failure is the owner's to report.
    std::ignore = make_folder_for(cache_of(gpu, name) + '/', 0700);
  }
  for (const char* name : kPassingCaches)
    variables.push_back(cat(name, '=', folder, '/', lower(name)));
  return variables;
}

std::vector<std::string> triton_kernels_needing(const Profile& gpu, Bytes shared) {
  std::set<std::string> names;
  for (const std::filesystem::path& file : triton_files(gpu, ".json")) {
    const Result<std::optional<TritonLaunch>> launch = read_triton_launch(file);
    if (launch && *launch && launch->value().dynamic_shared == shared) names.insert(file.stem());
  }
  return {names.begin(), names.end()};
}

void forget_autotuning(const Profile& gpu) {
  for (const std::filesystem::path& file : triton_files(gpu, ".autotune.json"))
    unlink(file.c_str());
}

}  // namespace gpuprobe
